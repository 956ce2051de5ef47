//! What S3 and Azure have in common.

use futures_util::TryStreamExt;
use jiff::Timestamp;
use object_store::path::Path;
use object_store::{
    ClientOptions, GetOptions, GetRange, ObjectMeta, ObjectStore, ObjectStoreExt, RetryConfig, RetryError,
};
use tokio::runtime::Runtime;

use super::address::Address;
use super::fault::causes;
use super::{Consumer, Entry, Fault, Place};
use crate::source::Stamp;

pub(super) struct Store {
    pub objects: Box<dyn ObjectStore>,
    pub runtime: Runtime,
}

/// Who signs the requests, where the user has said so outright.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Credentials {
    /// The keys in the URL or the environment.
    Keys,
    /// The machine's own identity, from the cloud's metadata address.
    Instance,
    Anonymous,
}

impl Credentials {
    pub fn of(address: &Address) -> Result<Self, Fault> {
        match address.setting_or("credentials", "FASTLOAD_CLOUD_CREDENTIALS").as_deref() {
            None => Ok(Self::Keys),
            Some("instance") => Ok(Self::Instance),
            Some("anonymous") => Ok(Self::Anonymous),
            Some(_) => Err(Fault::lasting("credentials must be instance or anonymous")),
        }
    }
}

/// Limits silence, and not the whole of a long download. Plain HTTP needs an endpoint that says `http://`.
pub(super) fn client_options(address: &Address) -> ClientOptions {
    ClientOptions::new()
        .with_timeout_disabled()
        .with_connect_timeout(address.timeout)
        .with_read_timeout(address.timeout)
        .with_allow_http(true)
}

/// Retrying is the server's job, and is the same for all protocols.
pub(super) fn no_retries() -> RetryConfig {
    RetryConfig { max_retries: 0, ..RetryConfig::default() }
}

/// The text of the first element of this name in a service's answer.
pub(super) fn element<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once('<')?.0.trim())
}

impl Place for Store {
    fn stat(&mut self, path: &str) -> Result<Option<Stamp>, Fault> {
        if path.is_empty() {
            return Ok(None);
        }
        match self.runtime.block_on(self.objects.head(&key(path)?)) {
            Err(object_store::Error::NotFound { .. }) => Ok(None),
            found => Ok(Some(stamp(&found?))),
        }
    }

    fn list(&mut self, folder: &str) -> Result<Vec<Entry>, Fault> {
        let folder = key(folder)?;
        let listing = self.runtime.block_on(self.objects.list_with_delimiter(Some(&folder)))?;
        let files = listing.objects.iter().map(|object| (&object.location, Some(stamp(object))));
        let entries = files.chain(listing.common_prefixes.iter().map(|prefix| (prefix, None)));
        // Consoles mark a folder with an empty object of the folder's own name.
        let entries = entries.filter(|(path, _)| **path != folder);
        Ok(entries.filter_map(|(path, stamp)| Some(Entry { name: path.filename()?.to_owned(), stamp })).collect())
    }

    fn fetch(&mut self, path: &str, offset: u64, consume: Consumer) -> Result<(), Fault> {
        let options = GetOptions { range: (offset > 0).then_some(GetRange::Offset(offset)), ..GetOptions::default() };
        self.runtime.block_on(async {
            let mut body = self.objects.get_opts(&key(path)?, options).await?.into_stream();
            while let Some(bytes) = body.try_next().await? {
                consume(bytes)?;
            }
            Ok(())
        })
    }

    fn rename(&mut self, from: &str, stamp: &Stamp, to: &str) -> Result<(), Fault> {
        let (original, copy) = (key(from)?, key(to)?);
        self.runtime.block_on(self.objects.copy(&original, &copy))?;
        // Azure may answer before it has copied, and a long copy leaves time for a new upload.
        if self.stat(to)?.is_none_or(|copied| copied.size != stamp.size) {
            return Err(Fault::lasting("the server has not finished the copy"));
        }
        if self.stat(from)?.as_ref() != Some(stamp) {
            self.runtime.block_on(self.objects.delete(&copy))?;
            return Err(Fault::Changed);
        }
        Ok(self.runtime.block_on(self.objects.delete(&original))?)
    }
}

fn key(path: &str) -> Result<Path, Fault> {
    Path::parse(path).map_err(Fault::lasting)
}

/// Listings and headers spell the same ETag and time differently.
fn stamp(object: &ObjectMeta) -> Stamp {
    Stamp {
        size: Some(object.size),
        modified: Timestamp::from_second(object.last_modified.timestamp()).ok(),
        tag: object.e_tag.as_ref().map(|tag| tag.trim_matches('"').to_owned()),
    }
}

impl From<object_store::Error> for Fault {
    fn from(error: object_store::Error) -> Self {
        let request = causes(&error).find_map(|cause| cause.downcast_ref::<RetryError>());
        if let Some((status, body)) = request.and_then(|request| Some((request.status()?, request.body()))) {
            return Self::status(status, body.and_then(|body| element(body, "Code")));
        }
        if causes(&error).any(|cause| cause.is::<object_store::client::HttpError>()) {
            return Self::network(&error);
        }
        Self::lasting(Self::network(&error))
    }
}
