//! Refusing what cannot fit, before the operating system kills the process for it.

use std::hint::black_box;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use sysinfo::{MemoryRefreshKind, System};

use crate::parallel::Signal;
use crate::{Error, Result};

/// Smaller requests are not worth the cost of asking the system.
const SMALL_BYTES: f64 = 64e6;

/// Free memory, within the container's limit; `None` where the system does not say.
fn available_bytes() -> Option<u64> {
    let mut system = System::new();
    system.refresh_memory_specifics(MemoryRefreshKind::nothing().with_ram());
    let container =
        system.cgroup_limits().map(|group| group.total_memory.saturating_sub(group.rss));
    let free = system.available_memory();
    (free > 0).then(|| free.min(container.unwrap_or(u64::MAX)))
}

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
    pub fn check(&self) -> Result<()> {
        match (self.bytes > SMALL_BYTES).then(available_bytes).flatten() {
            Some(free) if self.bytes > free as f64 => {
                Err(self.refusal(&format!("only {} is free", size_text(free as f64))))
            }
            _ => Ok(()),
        }
    }

    /// Grows `vector` to hold `len` items in all. An address-space limit gives an error here.
    pub fn reserve<T>(&self, vector: &mut Vec<T>, len: usize) -> Result<()> {
        let more = len.saturating_sub(vector.len());
        vector.try_reserve_exact(more).map_err(|_| self.refused())?;
        prefer_huge_pages(vector);
        Ok(())
    }

    /// Makes room for `more` items, and doubles as a vector does.
    #[inline]
    pub fn grow<T>(&self, vector: &mut Vec<T>, more: usize) -> Result<()> {
        vector.try_reserve(more).map_err(|_| self.refused())
    }

    /// For memory that will be taken in many small pieces, none of which can fail gracefully.
    /// It touches no page, but meets a limit on the address space.
    pub fn try_out(&self) -> Result<()> {
        self.check()?;
        let mut trial = Vec::<u8>::new();
        trial.try_reserve_exact(self.bytes as usize).map_err(|_| self.refused())?;
        black_box(trial);
        Ok(())
    }

    /// A vector of zeros. Touching gigabytes takes a while, so it goes in steps that can be stopped.
    pub fn zeroed<T: Default>(&self, len: usize, signal: &Signal) -> Result<Vec<T>> {
        let mut vector = Vec::new();
        self.reserve(&mut vector, len)?;
        while vector.len() < len {
            signal.check()?;
            vector.resize_with(len.min(vector.len() + (1 << 20)), T::default);
        }
        Ok(vector)
    }

    #[cold]
    pub fn refused(&self) -> Error {
        self.refusal("the system refuses that much")
    }

    fn refusal(&self, cause: &str) -> Error {
        let Self { what, bytes, way_out } = self;
        let size = size_text(*bytes);
        Error::Memory(format!("{what} would need about {size} of memory, and {cause}: {way_out}"))
    }
}

/// Notes that about this much was just taken for a `Game`. Every few megabytes, makes sure of
/// room for more, so that a list of games meets a memory limit with an error and not an abort.
pub(crate) fn count_game(bytes: usize, way_out: &str) -> Result<()> {
    const BETWEEN_TRIALS: usize = 4 << 20;
    static TAKEN: AtomicUsize = AtomicUsize::new(0);
    if TAKEN.fetch_add(bytes, Relaxed) % BETWEEN_TRIALS + bytes < BETWEEN_TRIALS {
        return Ok(());
    }
    // Large enough that allocators ask the system, and give it back.
    Need { what: "more games", bytes: 40e6, way_out }.try_out()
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
