//! A file in memory that another process may cut short.

use std::fs::File;
use std::io;
use std::ops::Range;

use memmap2::Mmap;

#[cfg(unix)]
use super::bus_error::Guard;

/// A read-only mapping. Pages that the file loses read as zeros, and [`Mapping::is_damaged`] says so.
pub(super) struct Mapping {
    // Declared first, so that the range is no longer guarded by the time the system hands it out again.
    #[cfg(unix)]
    guard: Guard,
    map: Mmap,
}

impl Mapping {
    pub fn new(file: &File) -> io::Result<Self> {
        // SAFETY: another process can change these bytes. Nothing relies on their staying the same: rows are copied
        // into a tile before they are indexed or checked as UTF-8, decoders take any bytes, and a changed file fails
        // the load. Lost pages are the guard's job; Windows does not let a mapped file shrink.
        let map = unsafe { Mmap::map(file)? };
        Ok(Self {
            #[cfg(unix)]
            guard: Guard::new(&map)?,
            map,
        })
    }

    /// Maps these pages in one call, which is cheaper than a fault for every few. Advice that is not taken costs time.
    #[cfg_attr(not(target_os = "linux"), expect(unused_variables))]
    pub fn populate(&self, range: Range<usize>) {
        #[cfg(target_os = "linux")]
        let _ = self.map.advise_range(memmap2::Advice::PopulateRead, range.start, range.len());
    }

    pub fn bytes(&self) -> &[u8] {
        &self.map
    }
}

#[cfg(unix)]
impl Mapping {
    pub fn is_damaged(&self) -> bool {
        self.guard.has_faulted()
    }

    /// Takes these pages out of the process's resident memory.
    pub fn release(&self, range: Range<usize>) {
        // SAFETY: the mapping is shared and read-only, so a later read finds the same bytes in the file again.
        // Advice that is not taken only costs memory.
        let _ =
            unsafe { self.map.unchecked_advise_range(memmap2::UncheckedAdvice::DontNeed, range.start, range.len()) };
    }
}

#[cfg(not(unix))]
impl Mapping {
    pub fn is_damaged(&self) -> bool {
        false
    }

    pub fn release(&self, _range: Range<usize>) {}
}
