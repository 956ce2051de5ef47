//! Job files, whose steps may name stored specs.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::open_spec;
use crate::spec::{Document, Variables, anchor_input, anchor_target};
use crate::{Control, Error, Load, Mode, Options, Report, Result, Spec, load_all};

/// A job file: a list of loads for [`load_all`].
pub struct Job {
    document: Document,
    folder: PathBuf,
    content: Content,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Content {
    target: Option<String>,
    loads: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Step {
    spec: String,
    path: Option<String>,
    table: Option<String>,
    mode: Option<Mode>,
    max_invalid_rows: Option<u64>,
}

impl Job {
    /// Reads a TOML or JSON file. Relative paths in it are relative to that file.
    pub fn from_path(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let document = Document::read(path)?;
        let content: Content = document.parse()?;
        if content.loads.is_empty() {
            return Err(document.error_at("loads", "expected at least one load"));
        }
        Ok(Self { document, folder: path.parent().unwrap_or(Path::new("")).to_owned(), content })
    }

    /// Runs the job. The options apply to every load, and win over the file's settings.
    pub fn run(&self, options: Options, control: Control) -> Result<Vec<Report>> {
        if options.table.is_some() && self.content.loads.len() > 1 {
            return Err(Error::spec("a job's loads name their own tables; leave out --table"));
        }
        let variables = Variables { given: &options.vars, environment_prefix: "" };
        let fill =
            |key: &str, text: &String| variables.fill(text).map_err(|reason| self.document.error_at(key, &reason));
        let to = match (&options.to, &self.content.target) {
            (None, Some(target)) => Some(anchor_target(&self.folder, fill("target", target)?)),
            (given, _) => given.clone(),
        };
        let load = |(index, step): (usize, &Step)| {
            let fill = |key: &str, text: &String| fill(&format!("loads.{index}.{key}"), text);
            let options = Options {
                to: to.clone(),
                table: options.table.clone().or(step.table.as_ref().map(|table| fill("table", table)).transpose()?),
                mode: options.mode.or(step.mode),
                max_invalid_rows: options.max_invalid_rows.or(step.max_invalid_rows),
                ..options.clone()
            };
            let spec = self.open_spec(&fill("spec", &step.spec)?, &options)?;
            let load = Load::new(spec).options(options).control(control.clone());
            Ok(match &step.path {
                Some(path) => load.source(anchor_input(&self.folder, fill("path", path)?)),
                None => load,
            })
        };
        load_all(self.content.loads.iter().enumerate().map(load).collect::<Result<Vec<_>>>()?)
    }

    /// A step names a file, from the job's folder and never the working one, or else a stored spec.
    fn open_spec(&self, path_or_key: &str, options: &Options) -> Result<Spec> {
        let path = self.folder.join(path_or_key);
        if path.is_file() || Path::new(path_or_key).is_file() {
            return Spec::from_path(path);
        }
        open_spec(path_or_key, options)
    }
}
