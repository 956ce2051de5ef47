//! A spec that runs unattended, and the files at its `path`.

use std::path::{Path, PathBuf};

use super::unattended::{Duty, short_hash};
use crate::db::{Database, Target};
use crate::load::pipeline::{self, Hooks};
use crate::source::{self, Input};
use crate::{Error, Load, Options, Report, Result, Spec};

pub(super) struct Feed {
    written: Spec,
    /// With the options and variables applied.
    pub spec: Spec,
    pub target: Target,
    path: String,
}

impl Feed {
    pub fn new(written: Spec, options: &Options) -> Result<Self> {
        let spec = written.resolve(options)?;
        let path = spec.path.clone().filter(|path| path != "-");
        let path =
            path.ok_or_else(|| spec.error_at("path", "watch and queue need a folder, glob or URL to take files from"))?;
        if spec.audit == Some(false) {
            return Err(spec.error_at("audit", "watch and queue do not run without the audit table"));
        }
        let feed = Self { target: Target::choose(spec.target.as_deref(), true)?, written, spec, path };
        if feed.archives_in_place() {
            return Err(feed.spec.error_at("archive_dir", "must not be the folder that files arrive in"));
        }
        Ok(feed)
    }

    /// Each archived file would arrive again.
    fn archives_in_place(&self) -> bool {
        let archive = self.spec.archive_dir.as_ref().and_then(|dir| Path::new(dir).canonicalize().ok());
        let (base, glob) = source::split_glob(Path::new(&self.path));
        !glob.as_os_str().is_empty() && archive.is_some() && archive == Path::new(".").join(base).canonicalize().ok()
    }

    pub fn name(&self) -> &str {
        self.spec.name().unwrap_or_default()
    }

    /// Changes when the spec does, but not with its secrets, which are not to be guessed from it.
    pub fn edition(&self) -> String {
        let mut spec = self.spec.clone();
        (spec.target, spec.path, spec.archive_dir, spec.notify) = (None, None, None, None);
        short_hash(&serde_json::json!(spec).to_string())
    }

    /// The innermost folder on this machine that holds all the feed's files.
    pub fn folder(&self) -> Option<PathBuf> {
        let (base, _) = source::split_glob(Path::new(Some(&self.path).filter(|path| !source::is_url(path))?));
        let base = Path::new(".").join(base).canonicalize().ok()?;
        if base.is_dir() { Some(base) } else { base.parent().map(Path::to_owned) }
    }

    /// Whether its files can lie in folders below that one.
    pub fn is_deep(&self) -> bool {
        source::split_glob(Path::new(&self.path)).1.components().count() > 1
    }

    /// The files at its path, less the archived ones, the spec and the database.
    pub fn files(&self) -> Result<Vec<Input>> {
        let mut own = vec![self.name().to_owned()];
        if let Target::Sqlite(path) = &self.target {
            own.push(path.display().to_string());
        }
        let own: Vec<_> =
            own.iter().filter_map(|path| Some(Path::new(path).canonicalize().ok()?.display().to_string())).collect();
        // SQLite's journal and lock files are named after the database.
        let is_own = |name: String| {
            own.iter()
                .filter_map(|own| name.strip_prefix(own))
                .any(|rest| rest.is_empty() || rest.starts_with(['-', '.']))
        };
        let mut files = source::waiting(&self.path, &self.spec)?;
        files.retain(|input| !input.identity().is_some_and(is_own));
        Ok(files)
    }

    pub fn archive_dir(&self, input: &Input) -> Option<&str> {
        self.spec.archive_dir_for(input.path().is_some())
    }

    /// The one file of the feed that a request means, by its whole path or the end of it.
    pub fn requested(&self, wanted: &str) -> Result<Input> {
        let in_folder = self.folder().and_then(|folder| folder.join(wanted).canonicalize().ok());
        let is_named = |input: &Input| match input.path() {
            Some(_) => input.identity().map(PathBuf::from) == in_folder,
            None => input.name() == wanted || input.name().ends_with(&format!("/{wanted}")),
        };
        // A link in the folder must not lead out of it.
        let is_inside = in_folder.as_ref().zip(self.folder()).is_none_or(|(file, folder)| file.starts_with(folder));
        let mut found = self.files()?.into_iter().filter(|input| is_inside && is_named(input));
        let name = self.name();
        match (found.next(), found.next()) {
            (Some(input), None) => Ok(input),
            (Some(input), Some(_)) if input.path().is_some() => Ok(input),
            (Some(_), Some(_)) => {
                Err(Error::spec(format!("several files of {name} end in that path; give the whole URL")))
            }
            (None, _) => Err(Error::spec(format!(
                "the request names no file within the path of {name}; it is elsewhere, has not come, or was archived"
            ))),
        }
    }

    /// Loads one file and logs the outcome. `mark` commits with the rows, or not at all.
    pub fn load(
        &self,
        duty: Duty,
        input: &Input,
        mut mark: impl FnMut(&mut dyn Database, &Report) -> Result<()>,
    ) -> Result<Report> {
        let load = Load::new(self.written.clone()).options(duty.options.clone()).control(duty.control.clone());
        let mut before_commit = |db: &mut dyn Database, report: &mut Report| mark(db, report);
        let hooks = Hooks { before_commit: Some(&mut before_commit), audit_required: true };
        let outcome = load.plan_for(vec![input.clone()]).and_then(|plan| pipeline::run_with(plan, hooks));
        let mut report = outcome.as_ref().map_or_else(Error::report, Report::clone);
        report.files = vec![input.name().to_owned()];
        duty.log.load(self.name(), &report);
        outcome
    }
}
