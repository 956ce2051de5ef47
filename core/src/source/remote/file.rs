//! Finding, reading and archiving files on any server.

use std::collections::HashSet;
use std::io::Read;
use std::sync::Arc;

use glob::Pattern;

use super::address::{Address, Protocol};
use super::download;
use super::fault::Fault;
use super::server::Server;
use crate::source::locate::Found;
use crate::source::names::{self, COMPANION_SUFFIX};
use crate::source::{Input, Stamp, is_url};
use crate::{Error, Result};

/// A file on a server, as it was when it was found.
#[derive(Clone)]
pub(in crate::source) struct RemoteFile {
    pub(super) server: Arc<Server>,
    pub(super) path: String,
    pub stamp: Stamp,
    pub has_companion: bool,
}

pub(in crate::source) fn find(url: &str) -> Result<Found> {
    let server = Arc::new(Server::new(Address::parse(url)?));
    let name = server.address.name(&server.address.path);
    look_up(&server, &name).map_err(|fault| Error::unreadable(&name, fault))
}

fn look_up(server: &Arc<Server>, name: &str) -> Result<Found, Fault> {
    let Address { path, protocol, .. } = &server.address;
    if let Some(stamp) = server.ask(|place| place.stat(path))? {
        // A login that may read only this file is refused the question.
        let companion = format!("{path}{COMPANION_SUFFIX}");
        let has_companion =
            *protocol != Protocol::Http && matches!(server.ask(|place| place.stat(&companion)), Ok(Some(_)));
        let file = RemoteFile { server: server.clone(), path: path.clone(), stamp, has_companion };
        return Ok(Found::File(Input::remote(file)));
    }
    let (folder, glob) = match path.find(names::WILDCARD_MARKS).and_then(|at| path[..at].rfind('/')) {
        Some(slash) => (&path[..slash], &path[slash + 1..]),
        None => (&path[..], "*"),
    };
    let steps: Result<Vec<_>, _> = glob.split('/').map(Pattern::new).collect();
    let steps =
        steps.map_err(|error| Fault::Lasting(format!("it is neither a file nor a valid glob: {}", error.msg)))?;
    let mut files = Vec::new();
    walk(server, folder, &steps, &mut files)?;
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Found::Matches { pattern: name.to_owned(), files: files.into_iter().map(Input::remote).collect() })
}

/// Collects the files under `folder` whose further path matches `steps`.
fn walk(server: &Arc<Server>, folder: &str, steps: &[Pattern], files: &mut Vec<RemoteFile>) -> Result<(), Fault> {
    let Some((step, rest)) = steps.split_first() else { return Ok(()) };
    let any_depth = step.as_str() == "**";
    if any_depth {
        walk(server, folder, rest, files)?;
    }
    let entries = server.ask(|place| place.list(folder))?;
    let with_companion: HashSet<_> =
        entries.iter().filter_map(|entry| entry.name.strip_suffix(COMPANION_SUFFIX)).collect();
    for entry in entries.iter().filter(|entry| !entry.name.starts_with('.') && step.matches(&entry.name)) {
        let path = format!("{folder}/{}", entry.name);
        let stamp = if entry.stamp.is_some() { entry.stamp.clone() } else { server.ask(|place| place.stat(&path))? };
        match stamp {
            None => walk(server, &path, if any_depth { steps } else { rest }, files)?,
            Some(stamp) if rest.is_empty() => {
                let has_companion = with_companion.contains(&*entry.name);
                files.push(RemoteFile { server: server.clone(), path, stamp, has_companion });
            }
            Some(_) => {}
        }
    }
    Ok(())
}

impl RemoteFile {
    pub fn name(&self) -> String {
        self.server.address.name(&self.path)
    }

    fn folder(&self) -> &str {
        self.path.rsplit_once('/').map_or("", |(folder, _)| folder)
    }

    pub fn open(&self) -> Result<Box<dyn Read + Send>> {
        let download = download::start(self.clone());
        Ok(Box::new(download.map_err(|error| Error::unreadable(self.name(), error))?))
    }

    /// Fails unless the file is still the one that was found.
    pub(super) fn confirm(&self) -> Result<(), Fault> {
        let now = self.server.ask(|place| place.stat(&self.path))?;
        if now.as_ref() == Some(&self.stamp) { Ok(()) } else { Err(Fault::Changed) }
    }

    /// Moves the file into `dir`, under the first of `names` that is free.
    pub fn move_into(&self, dir: &str, mut names: impl Iterator<Item = String>) -> Result<String> {
        let folder = self.folder_named(dir)?;
        if folder == self.folder() {
            return Err(Error::source("archive_dir is the folder that it is in, where it would be loaded again"));
        }
        let moved = self.confirm().and_then(|()| {
            loop {
                let target = format!("{folder}/{}", names.next().ok_or(Fault::lasting("every name is taken"))?);
                if self.server.ask(|place| place.stat(&target))?.is_none() {
                    self.server.ask(|place| place.rename(&self.path, &self.stamp, &target))?;
                    break Ok(self.server.address.name(&target));
                }
            }
        });
        moved.map_err(|fault| Error::source(format!("cannot move {} to {folder}: {fault}", self.name())))
    }

    pub fn is_archived_in(&self, dir: &str) -> bool {
        let folder = self.folder();
        let below: Vec<_> = dir.split('/').filter(|step| !matches!(*step, "" | "." | "..")).collect();
        folder.ends_with(&format!("/{}", below.join("/")))
            || self.folder_named(dir).is_ok_and(|archive| archive == folder)
    }

    /// The path of an archive: a URL on the same server, or a folder relative to the file's.
    fn folder_named(&self, dir: &str) -> Result<String> {
        let root = self.server.address.name("");
        if is_url(dir) {
            let address = Address::parse(dir)?;
            if address.name("") == root {
                return Ok(address.path);
            }
        } else if std::path::Path::new(dir).is_relative() {
            let mut steps: Vec<_> = self.path.split('/').collect();
            steps.pop();
            for step in dir.split('/').filter(|step| !matches!(*step, "" | ".")) {
                if step != ".." {
                    steps.push(step);
                } else if steps.len() > 1 {
                    steps.pop();
                }
            }
            return Ok(steps.join("/"));
        }
        Err(Error::source(format!("archive_dir for {} must be relative, or a URL under {root}", self.name())))
    }
}
