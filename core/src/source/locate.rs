//! From what the caller names to the inputs to read.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use super::local::{self, LocalFile};
use super::names::{WILDCARD_MARKS, last_part};
use super::{Content, Input, Source, names};
use crate::{Error, Result, Spec};

/// What a path or a URL stands for.
pub(super) enum Found {
    File(Input),
    /// The files of a folder or a glob, sorted. `pattern` holds no secret.
    Matches {
        pattern: String,
        files: Vec<Input>,
    },
}

/// The inputs that the sources stand for, in order, each file once. A source that stands for none is an error.
pub(crate) fn locate(sources: Vec<Source>, spec: &Spec, mended: bool) -> Result<Vec<Input>> {
    let mut inputs = Vec::new();
    for source in sources {
        match source {
            Source::Path(path) => inputs.extend(at_path(path, spec, mended)?),
            Source::Bytes(bytes) => inputs.push(Input::memory(bytes)),
            Source::Reader { name, reader } => inputs.push(Input::stream(name, || Ok(Content::Stream(reader)))),
            Source::Arrow(rows) => inputs.push(Input::stream("<arrow>", || Ok(Content::Arrow(rows)))),
        }
    }
    let mut seen = HashSet::new();
    inputs.retain(|input| input.identity().is_none_or(|identity| seen.insert(identity)));
    Ok(inputs)
}

/// The files that lie at a feed's path now, which may be none. Their folder must be there.
pub(crate) fn waiting(path: &str, spec: &Spec) -> Result<Vec<Input>> {
    let (_, missing) = local::split_glob(Path::new(path));
    if let Some(first) = missing.iter().next().and_then(OsStr::to_str).filter(|_| !is_url(path)) {
        if missing == Path::new(first) && names::is_plain_file(first) {
            return Ok(Vec::new());
        }
        if !first.contains(WILDCARD_MARKS) {
            return Err(Error::unreadable(path, format!("there is no folder {first}")));
        }
    }
    Ok(match find(path.into())? {
        Found::File(input) => named(input, false).into_iter().filter(|input| !input.is_stream()).collect(),
        Found::Matches { pattern, files } => chosen(files, &pattern, spec, false),
    })
}

/// Reaches a source and looks for its files, without reading any.
pub(crate) fn ping(url: &str) -> Result<String> {
    let (pattern, files) = match find(url.into())? {
        Found::File(input) => return Ok(format!("{} can be reached", input.name())),
        Found::Matches { pattern, files } => (pattern, files),
    };
    // To an object store, any name that is not taken is an empty folder.
    let is_file = pattern.splitn(4, '/').nth(3).is_some_and(|path| names::is_plain_file(last_part(path)));
    match chosen(files, &pattern, &Spec::default(), false).len() {
        0 if is_file && is_url(url) => Err(Error::source(format!("the login works, but there is no {pattern}"))),
        1 => Ok(format!("{pattern} can be reached, and has 1 file")),
        count => Ok(format!("{pattern} can be reached, and has {count} files")),
    }
}

/// Whether a path is on a server.
pub(crate) fn is_url(path: &str) -> bool {
    path.split_once("://").is_some_and(|(scheme, _)| scheme.len() > 1 && scheme.chars().all(char::is_alphanumeric))
}

fn at_path(path: PathBuf, spec: &Spec, mended: bool) -> Result<Vec<Input>> {
    match find(path)? {
        Found::File(input) => Ok(vec![named(input, mended)?]),
        Found::Matches { pattern, files } => Some(chosen(files, &pattern, spec, mended))
            .filter(|inputs| !inputs.is_empty())
            .ok_or_else(|| Error::source(format!("no file to load matches {pattern}"))),
    }
}

fn find(path: PathBuf) -> Result<Found> {
    let name = path.display().to_string();
    if name == "-" {
        return Ok(Found::File(Input::stream("<stdin>", || Ok(Content::Stream(Box::new(io::stdin()))))));
    }
    if is_url(&name) {
        #[cfg(feature = "remote")]
        return super::remote::find(&name);
        #[cfg(not(feature = "remote"))]
        return Err(Error::spec("this build cannot read URLs; it needs the feature `remote`"));
    }
    match fs::metadata(&path) {
        Ok(metadata) if metadata.is_file() && !is_descriptor(&path) => {
            Ok(Found::File(Input::local(LocalFile::new(path, &metadata))))
        }
        Ok(metadata) if !metadata.is_dir() => Ok(Found::File(Input::stream(name, move || open_pipe(&path)))),
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied || !name.contains(WILDCARD_MARKS) => {
            Err(Error::unreadable(path.display(), error))
        }
        _ => {
            Ok(Found::Matches { files: local::matching(&path)?.into_iter().map(Input::local).collect(), pattern: name })
        }
    }
}

fn is_descriptor(path: &Path) -> bool {
    ["/dev/stdin", "/dev/fd", "/proc/self/fd"].iter().any(|prefix| path.starts_with(prefix))
}

fn open_pipe(path: &Path) -> Result<Content> {
    Ok(Content::Stream(Box::new(File::open(path).map_err(|error| Error::unreadable(path.display(), error))?)))
}

/// Checks a file that the caller named outright.
fn named(input: Input, mended: bool) -> Result<Input> {
    let name = input.name();
    if names::is_companion(name) {
        return Err(Error::spec(format!(
            "{name} lists the reasons for rejected rows; the rows are in the file beside it"
        )));
    }
    if !mended && input.is_rejects() {
        return Err(Error::spec(format!("{name} holds rejected rows; once they are corrected, load it with --mended")));
    }
    Ok(input)
}

/// What a folder or a glob stands for, out of all that it matches.
fn chosen(mut inputs: Vec<Input>, pattern: &str, spec: &Spec, mended: bool) -> Vec<Input> {
    let last = last_part(pattern);
    // A glob over folders would reach the archive, and load everything again.
    if pattern[..pattern.len() - last.len()].contains(WILDCARD_MARKS) || last == "**" {
        let archive = |input: &Input| spec.archive_dir_for(input.path().is_some());
        inputs.retain(|input| !archive(input).is_some_and(|dir| input.is_archived_in(dir)));
    }
    let wants_temporary = last.contains(WILDCARD_MARKS) && names::is_temporary(last);
    inputs.retain(|input| {
        !names::is_companion(input.name()) && (wants_temporary || !names::is_temporary(input.file_name()))
    });
    // Mended rows often lie beside the file that they came from, which must not load a second time.
    let wants_rejects = mended && inputs.iter().any(Input::is_rejects);
    inputs.retain(|input| input.is_rejects() == wants_rejects);
    inputs
}

#[cfg(test)]
mod tests {
    use std::io::Read;

    use tempfile::TempDir;

    use super::*;
    use crate::{Control, ErrorKind};

    fn folder(files: &[&str]) -> TempDir {
        let dir = tempfile::Builder::new().prefix("in[1]").tempdir().unwrap();
        files.iter().for_each(|name| fs::write(dir.path().join(name), name).unwrap());
        dir
    }

    fn find(dir: &TempDir, paths: &[&str], mended: bool) -> Result<Vec<Input>> {
        locate(paths.iter().map(|path| dir.path().join(path).into()).collect(), &Spec::default(), mended)
    }

    fn found(dir: &TempDir, paths: &[&str], mended: bool) -> Vec<String> {
        find(dir, paths, mended).unwrap().iter().map(|input| input.file_name().to_owned()).collect()
    }

    #[test]
    fn a_path_that_exists_is_literal() {
        let dir = folder(&["pay_[id].txt", "pay_i.txt"]);
        assert_eq!(found(&dir, &["pay_[id].txt"], false), ["pay_[id].txt"]);
        assert_eq!(found(&dir, &["pay_[ix].txt"], false), ["pay_i.txt"]);
    }

    #[test]
    fn a_folder_gives_its_finished_files_sorted_and_once() {
        let dir = folder(&["b.csv", "a.csv", ".hidden", "c.csv.part", "~$d.xlsx"]);
        assert_eq!(found(&dir, &["", "./b.csv", "*.csv"], false), ["a.csv", "b.csv"]);
        assert_eq!(found(&dir, &["*.part"], false), ["c.csv.part"]);
        assert_eq!(find(&dir, &["*.txt"], false).err().unwrap().kind(), ErrorKind::Source);
    }

    #[test]
    fn rejects_load_only_as_mended() {
        let dir = folder(&["a.csv", "bad.csv", "bad.csv.errors.jsonl"]);
        assert_eq!(found(&dir, &["*"], false), ["a.csv"]);
        assert_eq!(found(&dir, &["*"], true), ["bad.csv"]);
        assert!(find(&dir, &["bad.csv"], false).err().unwrap().message().contains("--mended"));
        assert!(find(&dir, &["bad.csv.errors.jsonl"], true).is_err());
    }

    #[test]
    fn a_stream_opens_once_unless_it_is_spooled() {
        let stream = || Input::stream("s", || Ok(Content::Stream(Box::new(&b"a,b"[..]))));
        let once = stream();
        assert!(once.open().is_ok() && once.clone().open().is_err());

        let spooled = stream();
        spooled.clone().make_repeatable(&Control::default()).unwrap();
        for _ in 0..2 {
            let (Ok(Content::File(mut file)), mut text) = (spooled.open(), String::new()) else { panic!("no file") };
            file.read_to_string(&mut text).unwrap();
            assert_eq!(text, "a,b");
        }
    }

    #[test]
    fn an_archive_overwrites_nothing_and_takes_only_the_file_that_was_found() {
        let dir = folder(&[]);
        let (file, archive) = (dir.path().join("a.csv"), dir.path().join("old/files").display().to_string());
        let at = jiff::Timestamp::UNIX_EPOCH;
        for (content, name) in [("one", "a_1970-01-01T00-00-00.csv"), ("two", "a_1970-01-01T00-00-00_2.csv")] {
            fs::write(&file, content).unwrap();
            let moved = find(&dir, &["a.csv"], false).unwrap()[0].archive(&archive, at).unwrap();
            assert!(moved.ends_with(name) && !file.exists());
            assert_eq!(fs::read_to_string(moved).unwrap(), content);
        }
        fs::write(&file, "three").unwrap();
        let input = find(&dir, &["a.csv"], false).unwrap().remove(0);
        fs::write(&file, "three and more").unwrap();
        assert!(input.open().is_err() && input.archive(&archive, at).is_err() && file.exists());
    }
}
