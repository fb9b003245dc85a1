use fearless_simd::{Fallback, Level, Simd};

use crate::{Error, Result};

/// The SIMD instructions that the kernels run on. The choice changes speed, never results.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet(pub(crate) Token);

/// Proof that the processor has these instructions.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Token {
    #[cfg(target_arch = "x86_64")]
    Avx512(fearless_simd::Avx512),
    #[cfg(target_arch = "x86_64")]
    Avx2(fearless_simd::Avx2),
    #[cfg(target_arch = "aarch64")]
    Neon(fearless_simd::Neon),
    None(Fallback),
}

/// Runs `$body` with `$simd` bound to the set's token. The library's own `dispatch!` would also
/// compile every kernel for SSE, which has no fused multiply-add to run them fast.
macro_rules! dispatch {
    ($set:expr, $simd:ident => $body:expr) => {{
        use $crate::kernel::Token;
        match $set.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "x86_64")]
            Token::Avx2($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            #[cfg(target_arch = "aarch64")]
            Token::Neon($simd) => $simd.vectorize(
                #[inline(always)]
                || $body,
            ),
            Token::None($simd) => $body,
        }
    }};
}
pub(crate) use dispatch;

/// From the widest down.
const NAMES: [&str; 4] = ["avx512", "avx2", "neon", "none"];

impl InstructionSet {
    /// What this processor offers, best first.
    pub fn available() -> Vec<Self> {
        let tokens = [
            #[cfg(target_arch = "x86_64")]
            Level::new().as_avx512().map(Token::Avx512),
            #[cfg(target_arch = "x86_64")]
            Level::new().as_avx2().map(Token::Avx2),
            #[cfg(target_arch = "aarch64")]
            Level::new().as_neon().map(Token::Neon),
            Some(Token::None(Fallback::new())),
        ];
        tokens.into_iter().flatten().map(Self).collect()
    }

    /// The best available set that is no wider than the environment's `EXP_SIMD`.
    pub fn from_env() -> Result<Self> {
        let cap = std::env::var("EXP_SIMD").unwrap_or_default().to_lowercase();
        let from =
            if cap.is_empty() { Some(0) } else { NAMES.iter().position(|&name| name == cap) };
        from.and_then(|from| {
            Self::available().into_iter().find(|set| NAMES[from..].contains(&set.name()))
        })
        .ok_or_else(|| {
            Error::Invalid(format!("EXP_SIMD is `{cap}`; use one of {}", NAMES.join(", ")))
        })
    }

    /// Lets the compiler use these instructions for whatever is inlined into `work`.
    #[inline(always)]
    pub fn run<T>(self, work: impl FnOnce() -> T) -> T {
        dispatch!(self, _simd => work())
    }

    pub fn name(self) -> &'static str {
        match self.0 {
            #[cfg(target_arch = "x86_64")]
            Token::Avx512(_) => "avx512",
            #[cfg(target_arch = "x86_64")]
            Token::Avx2(_) => "avx2",
            #[cfg(target_arch = "aarch64")]
            Token::Neon(_) => "neon",
            Token::None(_) => "none",
        }
    }
}
