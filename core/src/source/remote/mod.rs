//! Files on servers. Each protocol implements [`Place`]; globs, retries, read-ahead and archiving are written once.

mod address;
mod azure;
mod download;
mod fault;
mod file;
mod ftp;
mod http;
mod s3;
mod server;
mod sftp;
mod store;

use bytes::Bytes;

use fault::Fault;
pub(super) use file::{RemoteFile, find};
pub(crate) use http::post_json;

use super::Stamp;

/// Takes a file's next bytes. It fails once nobody wants them.
type Consumer<'a> = &'a mut dyn FnMut(Bytes) -> Result<(), Fault>;

/// A name in a folder.
struct Entry {
    name: String,
    /// `None` for a folder, and where the listing does not tell.
    stamp: Option<Stamp>,
}

/// One session with a server. Paths start with `/`, except the root's, which is empty.
trait Place: Send {
    /// `None` if there is no regular file at the path.
    fn stat(&mut self, path: &str) -> Result<Option<Stamp>, Fault>;

    fn list(&mut self, folder: &str) -> Result<Vec<Entry>, Fault>;

    /// Sends the file's bytes from `offset` on.
    fn fetch(&mut self, path: &str, offset: u64, consume: Consumer) -> Result<(), Fault>;

    /// Moves the file of this stamp to a free path, creating the folder.
    fn rename(&mut self, from: &str, stamp: &Stamp, to: &str) -> Result<(), Fault>;
}

/// Each session owns its runtime, so none is left to go stale in a forked process.
fn runtime() -> Result<tokio::runtime::Runtime, Fault> {
    Ok(tokio::runtime::Builder::new_current_thread().enable_all().build()?)
}

/// The folders above a path, outermost first.
fn folders_above(path: &str) -> impl Iterator<Item = &str> {
    path.match_indices('/').map(|(end, _)| &path[..end]).filter(|folder| !folder.is_empty())
}
