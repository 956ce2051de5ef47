//! A run of text that several threads can read, wherever it is held.

use std::mem;
use std::ops::{Deref, Range};
use std::sync::Arc;
use std::sync::mpsc::Sender;

use super::content::SharedBytes;
use super::mapped::Mapping;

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
