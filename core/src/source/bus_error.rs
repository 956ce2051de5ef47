//! Survives the SIGBUS that a read raises in a mapped file that was cut short.
//!
//! The handler lays zero pages over the rest of the mapping and raises a flag. Any other SIGBUS goes to the handler
//! that was there before. It may take no lock, so the guarded ranges are kept in a fixed table of atomics.

use std::io;
use std::mem::zeroed;
use std::ptr::null_mut;
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicUsize, Ordering::SeqCst};

use libc::{SIGBUS, c_int, c_void, sigaction, siginfo_t};

struct Slot {
    start: AtomicUsize,
    /// Zero unless `start` is valid.
    end: AtomicUsize,
    faulted: AtomicBool,
}

static SLOTS: [Slot; 1024] =
    [const { Slot { start: AtomicUsize::new(0), end: AtomicUsize::new(0), faulted: AtomicBool::new(false) } }; _];
static PREVIOUS: AtomicPtr<sigaction> = AtomicPtr::new(null_mut());
static PAGE_SIZE: AtomicUsize = AtomicUsize::new(0);

/// Guards one mapping for as long as it lives.
pub(super) struct Guard(&'static Slot);

impl Guard {
    pub fn new(mapping: &[u8]) -> io::Result<Self> {
        install()?;
        let range = mapping.as_ptr_range();
        let slot = SLOTS
            .iter()
            .find(|slot| slot.start.compare_exchange(0, range.start.addr(), SeqCst, SeqCst).is_ok())
            .ok_or_else(|| io::Error::other(format!("more than {} files are being read at once", SLOTS.len())))?;
        slot.faulted.store(false, SeqCst);
        slot.end.store(range.end.addr(), SeqCst);
        Ok(Self(slot))
    }

    pub fn has_faulted(&self) -> bool {
        self.0.faulted.load(SeqCst)
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        self.0.end.store(0, SeqCst);
        self.0.start.store(0, SeqCst);
    }
}

/// Runs for every mapping, because the host may have set a handler of its own since the last one.
fn install() -> io::Result<()> {
    // SAFETY: all zeros is a valid `sigaction`, and each pointer is to a live one.
    unsafe {
        PAGE_SIZE.store(libc::sysconf(libc::_SC_PAGESIZE) as usize, SeqCst);
        let (mut ours, mut previous): (sigaction, sigaction) = (zeroed(), zeroed());
        ours.sa_sigaction = on_bus_error as *const () as usize;
        ours.sa_flags = libc::SA_SIGINFO | libc::SA_ONSTACK;
        if sigaction(SIGBUS, &raw const ours, &raw mut previous) != 0 {
            return Err(io::Error::last_os_error());
        }
        if previous.sa_sigaction != ours.sa_sigaction {
            // Never freed, since the handler may be reading it.
            PREVIOUS.store(Box::into_raw(Box::new(previous)), SeqCst);
        }
    }
    Ok(())
}

extern "C" fn on_bus_error(_signal: c_int, info: *mut siginfo_t, _context: *mut c_void) {
    // SAFETY: with SA_SIGINFO the system passes a valid `info`.
    let address = unsafe { (*info).si_addr() }.addr();
    for slot in &SLOTS {
        let (start, end) = (slot.start.load(SeqCst), slot.end.load(SeqCst));
        if start != 0 && (start..end).contains(&address) && slot.start.load(SeqCst) == start {
            slot.faulted.store(true, SeqCst);
            let page = address - address % PAGE_SIZE.load(SeqCst);
            let flags = libc::MAP_PRIVATE | libc::MAP_ANON | libc::MAP_FIXED;
            // SAFETY: the pages belong to a mapping that the faulting thread is borrowing, and stay readable.
            if unsafe { libc::mmap(page as *mut c_void, end - page, libc::PROT_READ, flags, -1, 0) } != libc::MAP_FAILED
            {
                return;
            }
        }
    }
    // Handed on only once, or two handlers that each name the other would pass it back and forth.
    let previous = PREVIOUS.swap(null_mut(), SeqCst);
    // SAFETY: `previous` is null or was leaked by `install`, and all three calls are safe in a signal handler.
    unsafe {
        if previous.is_null() || sigaction(SIGBUS, previous, null_mut()) != 0 {
            libc::signal(SIGBUS, libc::SIG_DFL);
        }
        // A fault comes again by itself, with its address; a signal that was sent does not.
        if (*info).si_code <= 0 {
            libc::raise(SIGBUS);
        }
    }
}
