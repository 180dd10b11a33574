//! Subnormal numbers take a slow path through most processors, and every wave front is preceded
//! by a band of them. Kernels therefore run with subnormals read and written as zero.

/// Holds this thread in flush-to-zero mode until dropped.
///
/// Rust assumes the default mode, so no Rust code may compute with floats meanwhile.
pub struct FlushSubnormals {
    saved: control::Word,
}

impl FlushSubnormals {
    pub fn new() -> Self {
        let saved = control::get();
        control::set(saved | control::FLUSH);
        Self { saved }
    }
}

impl Drop for FlushSubnormals {
    fn drop(&mut self) {
        control::set(self.saved);
    }
}

#[cfg(target_arch = "x86_64")]
mod control {
    use std::arch::asm;

    pub type Word = u32;
    /// MXCSR's flush-to-zero and denormals-are-zero bits.
    pub const FLUSH: Word = 1 << 15 | 1 << 6;

    pub fn get() -> Word {
        let mut word = 0;
        // SAFETY: stores four bytes to a local of that size.
        unsafe { asm!("stmxcsr [{}]", in(reg) &raw mut word, options(nostack, preserves_flags)) };
        word
    }

    pub fn set(word: Word) {
        // SAFETY: the word came from `get`, with at most the two defined bits added.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &raw const word, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod control {
    use std::arch::asm;

    pub type Word = u64;
    /// FPCR's flush-to-zero bit, which covers inputs and results.
    pub const FLUSH: Word = 1 << 24;

    pub fn get() -> Word {
        let word;
        // SAFETY: reads a register that user code may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) word, options(nostack, preserves_flags)) };
        word
    }

    pub fn set(word: Word) {
        // SAFETY: the word came from `get`, with at most one defined bit added.
        unsafe { asm!("msr fpcr, {}", in(reg) word, options(nostack, preserves_flags)) };
    }
}

/// Other processors keep their subnormals.
#[cfg(not(any(target_arch = "x86_64", target_arch = "aarch64")))]
mod control {
    pub type Word = u32;
    pub const FLUSH: Word = 0;

    pub fn get() -> Word {
        0
    }

    pub fn set(_: Word) {}
}
