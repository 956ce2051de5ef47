//! A run of text that several threads can read, wherever it is held.

use std::io::{self, BufRead, Read};
use std::mem;
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use super::content::SharedBytes;
use super::digest::Digest;
use super::mapped::Mapping;

/// Pages are given back in steps of this size, since each step interrupts every thread.
pub(super) const RELEASE_STEP: usize = 8 << 20;

pub(super) enum Storage {
    Mapped(Mapping),
    Shared(SharedBytes),
    Block(Vec<u8>, Sender<Vec<u8>>),
}

impl Storage {
    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Mapped(mapping) => mapping.bytes(),
            Self::Shared(bytes) => (**bytes).as_ref(),
            Self::Block(buffer, _) => buffer,
        }
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if let Self::Block(buffer, recycler) = self {
            let _ = recycler.send(mem::take(buffer));
        }
    }
}

/// The part of an input's text that is at hand.
#[derive(Clone)]
pub(crate) struct Window {
    pub(super) storage: Arc<Storage>,
    pub(super) range: Range<usize>,
}

impl Window {
    pub(super) fn whole(storage: Storage) -> Self {
        Self { range: 0..storage.bytes().len(), storage: Arc::new(storage) }
    }

    /// Says that these bytes are about to be read.
    pub fn populate(&self, range: Range<usize>) {
        self.advise(range, Mapping::populate);
    }

    /// Says that these bytes will not be read again soon.
    pub fn release(&self, range: Range<usize>) {
        self.advise(range, Mapping::release);
    }

    /// Whether some of these bytes were lost, and read as zeros.
    pub(super) fn is_damaged(&self) -> bool {
        matches!(&*self.storage, Storage::Mapped(mapping) if mapping.is_damaged())
    }

    fn advise(&self, range: Range<usize>, advice: fn(&Mapping, Range<usize>)) {
        if let Storage::Mapped(mapping) = &*self.storage
            && !range.is_empty()
        {
            advice(mapping, self.range.start + range.start..self.range.start + range.end);
        }
    }
}

impl Deref for Window {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.storage.bytes()[self.range.clone()]
    }
}

/// Lends a window's bytes to a decoder or a decompressor, which spares the copy that reading the file would make.
pub(super) struct WindowReader {
    window: Window,
    digest: Digest,
    /// The bytes on loan.
    step: Range<usize>,
}

impl WindowReader {
    pub fn new(window: Window, digest: Digest) -> Self {
        Self { window, digest, step: 0..0 }
    }
}

impl BufRead for WindowReader {
    fn fill_buf(&mut self) -> io::Result<&[u8]> {
        if self.window.is_damaged() {
            return Err(io::Error::new(io::ErrorKind::ConnectionAborted, "it changed while it was read"));
        }
        if self.step.is_empty() {
            let start = self.step.end;
            self.step = start..self.window.len().min(start + RELEASE_STEP);
            self.window.release(start.saturating_sub(RELEASE_STEP)..start);
            self.window.populate(self.step.clone());
        }
        Ok(&self.window[self.step.clone()])
    }

    fn consume(&mut self, count: usize) {
        self.digest.add(&self.window[self.step.start..][..count]);
        self.step.start += count;
    }
}

impl Read for WindowReader {
    fn read(&mut self, output: &mut [u8]) -> io::Result<usize> {
        let count = self.fill_buf()?.read(output)?;
        self.consume(count);
        Ok(count)
    }
}
