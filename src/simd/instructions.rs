//! The choice of vector instructions, made at run time.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use fearless_simd::Level;

use crate::runtime::error::quote;
use crate::{Error, Result};

/// What [`Instructions::read_environment`] last found, as a place among the available sets.
static CHOICE: AtomicUsize = AtomicUsize::new(UNREAD);
const UNREAD: usize = usize::MAX;

/// An instruction set that this processor has, and that the kernel is built for.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Instructions {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "x86_64")]
    Sse4(fearless_simd::Sse4_2),
    #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
    Neon(fearless_simd::Neon),
}

impl Instructions {
    /// With their names, the fastest first.
    pub fn available() -> Vec<(&'static str, Self)> {
        let level = Level::new();
        let candidates: &[(&str, Option<Self>)] = &[
            #[cfg(target_arch = "x86_64")]
            ("avx512", level.as_avx512().map(Self::Avx512)),
            #[cfg(target_arch = "x86_64")]
            ("avx2", level.as_avx2().map(Self::Avx2)),
            #[cfg(target_arch = "x86_64")]
            ("sse4.2", level.as_sse4_2().map(Self::Sse4)),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            ("neon", level.as_neon().map(Self::Neon)),
        ];
        candidates.iter().filter_map(|&(name, found)| Some((name, found?))).collect()
    }

    /// AVX2 in place of AVX-512, for work that cannot fill the wider vectors.
    pub fn narrow(self) -> Self {
        match self {
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(simd) => Level::Avx512(simd).as_avx2().map_or(self, Self::Avx2),
            other => other,
        }
    }

    /// For `fearless_simd::dispatch!`.
    pub fn level(chosen: Option<Self>) -> Level {
        match chosen {
            #[cfg(target_arch = "x86_64")]
            Some(Self::Avx512(simd)) => Level::Avx512(simd),
            #[cfg(target_arch = "x86_64")]
            Some(Self::Avx2(simd)) => Level::Avx2(simd),
            #[cfg(target_arch = "x86_64")]
            Some(Self::Sse4(simd)) => Level::Sse4_2(simd),
            #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
            Some(Self::Neon(simd)) => Level::Neon(simd),
            None => Level::baseline(),
        }
    }

    /// What `AWALE_SIMD` asks for, else the fastest. `None` is the single-board path.
    pub fn chosen() -> Result<Option<Self>> {
        let place = match CHOICE.load(Relaxed) {
            UNREAD => Self::place_asked_for()?,
            place => place,
        };
        Ok(Self::available().get(place).map(|entry| entry.1))
    }

    /// Reads `AWALE_SIMD` now, so that workers need not. Python may change the environment at any
    /// time, and reading it meanwhile can crash: the bindings call this while they hold the GIL.
    pub fn read_environment() -> Result<()> {
        Self::place_asked_for().map(|place| CHOICE.store(place, Relaxed))
    }

    /// For "off", it is past the last.
    fn place_asked_for() -> Result<usize> {
        let available = Self::available();
        let wanted = std::env::var("AWALE_SIMD").unwrap_or_default().to_lowercase();
        match (wanted.as_str(), available.iter().position(|entry| entry.0 == wanted)) {
            ("" | "auto", _) => Ok(0),
            ("off", _) => Ok(available.len()),
            (_, Some(place)) => Ok(place),
            (_, None) => {
                let names: String =
                    available.iter().map(|entry| format!(", {}", entry.0)).collect();
                Err(Error::Argument(format!(
                    "AWALE_SIMD is {}, but this processor offers: auto, off{names}",
                    quote(&wanted)
                )))
            }
        }
    }
}

/// Runs `job` compiled for these instructions, so that its plain loops become vector code. Only
/// what is inlined into `job` gains from it, so mark `job` and its callees `#[inline(always)]`.
#[inline(always)]
pub(crate) fn vectorized<T>(instructions: Option<Instructions>, job: impl FnOnce() -> T) -> T {
    match instructions {
        #[cfg(target_arch = "x86_64")]
        Some(Instructions::Avx512(simd)) => fearless_simd::Simd::vectorize(simd, job),
        #[cfg(target_arch = "x86_64")]
        Some(Instructions::Avx2(simd)) => fearless_simd::Simd::vectorize(simd, job),
        #[cfg(target_arch = "x86_64")]
        Some(Instructions::Sse4(_)) => out_of_line(job),
        #[cfg(all(target_arch = "aarch64", target_endian = "little"))]
        Some(Instructions::Neon(_)) => out_of_line(job),
        None => out_of_line(job),
    }
}

/// With the target's baseline instructions, which include 128-bit vectors.
#[inline(never)]
pub(super) fn out_of_line<T>(job: impl FnOnce() -> T) -> T {
    job()
}
