//! Refusing what cannot fit, before the operating system kills the process for it.

mod free;

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use rayon::prelude::*;

use self::free::{address_space_left, free_bytes};
use crate::runtime::Signal;
use crate::{Error, Result};

/// Smaller requests are not worth the cost of asking the system what is free.
const SMALL_BYTES: f64 = 64e6;
const ZEROED_STEP_BYTES: usize = 32 << 20;

/// A size such as `1.5 GB`.
pub(crate) fn size_text(bytes: f64) -> String {
    let units = [(1e15, "PB"), (1e12, "TB"), (1e9, "GB"), (1e6, "MB")];
    let (scale, unit) = units.into_iter().find(|unit| bytes >= unit.0).unwrap_or((1e3, "kB"));
    format!("{:.1} {unit}", bytes / scale)
}

/// A planned use of memory, with the words that explain a refusal.
pub(crate) struct Need<'a> {
    pub what: &'a str,
    pub bytes: f64,
    pub way_out: &'a str,
}

impl Need<'_> {
    /// Call it once, before a large output is made.
    pub fn check(&self) -> Result<()> {
        let free = (self.bytes > SMALL_BYTES).then(free_bytes).flatten();
        match free.into_iter().chain(address_space_left()).min() {
            Some(free) if self.bytes > free as f64 => {
                Err(self.refusal(&format!("only {} is free", size_text(free as f64))))
            }
            _ => Ok(()),
        }
    }

    /// Gives `vector` room for `len` items in all, as part of a need that has been checked.
    pub fn reserve<T>(&self, vector: &mut Vec<T>, len: usize) -> Result<()> {
        let more = len.saturating_sub(vector.len());
        vector.try_reserve_exact(more).map_err(|_| self.refusal("the system refuses that much"))?;
        prefer_huge_pages(vector);
        Ok(())
    }

    /// A vector of zeros. Touching gigabytes takes a while, so the current pool does it, in steps
    /// that can be stopped.
    pub fn zeroed<T: Default + Send>(&self, len: usize, signal: &Signal) -> Result<Vec<T>> {
        let mut vector = Vec::new();
        self.reserve(&mut vector, len)?;
        while vector.len() < len {
            signal.check()?;
            let step = (len - vector.len()).min(ZEROED_STEP_BYTES / size_of::<T>());
            let zeros = (0..step).into_par_iter().with_min_len(1 << 16).map(|_| T::default());
            vector.par_extend(zeros);
        }
        Ok(vector)
    }

    #[cold]
    fn refusal(&self, cause: &str) -> Error {
        let Self { what, bytes, way_out } = self;
        let size = size_text(*bytes);
        Error::Memory(format!("{what} would need about {size} of memory, and {cause}: {way_out}"))
    }
}

/// Something whose final size is not known, with the words that explain a refusal.
pub(crate) struct Growing {
    pub what: &'static str,
    pub way_out: &'static str,
}

/// Some rules let a game run for millions of plies.
pub(crate) const LONG_GAMES: Growing = Growing {
    what: "the games in progress",
    way_out: "end them sooner with max_quiet_plies or max_plies, or play fewer at a time",
};

impl Growing {
    /// Makes room for `more` items. The vector doubles, and each doubling is checked.
    #[inline]
    pub fn reserve<T>(&self, vector: &mut Vec<T>, more: usize) -> Result<()> {
        if more <= vector.capacity() - vector.len() {
            return Ok(());
        }
        let len = (vector.len() + more).max(2 * vector.capacity());
        let need = self.need(len as f64 * size_of::<T>() as f64);
        if need.bytes > SMALL_BYTES {
            need.check()?;
        }
        need.reserve(vector, len)
    }

    /// [`Self::reserve`] for one of many vectors, which may each be small and yet fill the memory.
    pub fn reserve_one_of_many<T>(&self, vector: &mut Vec<T>, more: usize) -> Result<()> {
        if more > vector.capacity() - vector.len() {
            self.count(more.max(vector.capacity()) * size_of::<T>())?;
        }
        self.reserve(vector, more)
    }

    /// For memory that is taken in many small pieces, such as a list of games. It notes that about
    /// this much is taken, and every few megabytes checks that there is room to go on. Once it has
    /// refused, it checks at every call until there is room again.
    pub fn count(&self, bytes: usize) -> Result<()> {
        const BETWEEN_CHECKS: usize = 16 << 20;
        static UNCHECKED: AtomicUsize = AtomicUsize::new(0);
        if UNCHECKED.fetch_add(bytes, Relaxed).saturating_add(bytes) >= BETWEEN_CHECKS {
            self.need(SMALL_BYTES + 2.0 * bytes as f64).check()?;
            UNCHECKED.store(0, Relaxed);
        }
        Ok(())
    }

    fn need(&self, bytes: f64) -> Need<'static> {
        Need { what: self.what, bytes, way_out: self.way_out }
    }
}

/// Starts to load something into the cache, without waiting for it.
#[inline(always)]
pub(crate) fn prefetch<T>(item: &T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every x86-64 processor has the instruction, and it changes nothing.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(item).cast());
    }
    #[cfg(not(target_arch = "x86_64"))]
    let _ = item;
}

/// Filling fresh memory costs a fault per page. numpy gives the same advice for its own arrays.
#[cfg(target_os = "linux")]
fn prefer_huge_pages<T>(vector: &mut Vec<T>) {
    const HUGE_PAGE: usize = 2 << 20;
    let bytes = vector.capacity() * size_of::<T>();
    if bytes >= 2 * HUGE_PAGE {
        // SAFETY: this advice changes no contents, and a refusal is harmless. It covers the
        // allocation's pages whole: a split mapping would be copied when it is resized.
        unsafe {
            let start = vector.as_mut_ptr().cast::<libc::c_void>();
            let before = start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
            libc::madvise(start.wrapping_byte_sub(before), before + bytes, libc::MADV_HUGEPAGE);
        }
    }
}

#[cfg(not(target_os = "linux"))]
fn prefer_huge_pages<T>(_: &mut Vec<T>) {}
