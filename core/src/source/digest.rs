//! The content hash by which a file is known again.

use std::io::{self, Read};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use twox_hash::XxHash3_128;

use super::Content;
use crate::{Control, Error, Result};

/// Counts, and if asked hashes, an input's own bytes as they go by. Clones share one state.
#[derive(Clone)]
pub(crate) struct Digest(Arc<Mutex<State>>);

struct State {
    bytes: u64,
    hasher: Option<XxHash3_128>,
}

impl Digest {
    pub fn new(hashing: bool) -> Self {
        Self(Arc::new(Mutex::new(State { bytes: 0, hasher: hashing.then(XxHash3_128::new) })))
    }

    pub fn add(&self, bytes: &[u8]) {
        let mut state = self.state();
        state.bytes += bytes.len() as u64;
        if let Some(hasher) = &mut state.hasher {
            hasher.write(bytes);
        }
    }

    pub fn bytes(&self) -> u64 {
        self.state().bytes
    }

    pub fn hash(&self) -> Option<String> {
        self.state().hasher.as_ref().map(|hasher| format!("{:032x}", hasher.finish_128()))
    }

    /// Adds all that is read through the result.
    pub fn of<R: Read>(&self, reader: R) -> impl Read + use<R> {
        Digesting(reader, self.clone())
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Digesting<R>(R, Digest);

impl<R: Read> Read for Digesting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let read = self.0.read(buffer)?;
        self.1.add(&buffer[..read]);
        Ok(read)
    }
}

/// The hash that reading this content would give.
pub(crate) fn hash(content: Content, control: &Control) -> Result<String> {
    let digest = Digest::new(true);
    let mut reader = digest.of(content.into_reader()?);
    let mut buffer = vec![0; 256 << 10];
    while reader.read(&mut buffer).map_err(|error| Error::unreadable("the input", error))? > 0 {
        control.proceed()?;
    }
    Ok(digest.hash().unwrap_or_default())
}
