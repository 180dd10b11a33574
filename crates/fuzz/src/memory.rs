//! Counts the memory that each thread holds.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

/// A measured thread is refused more than this, so that a runaway ends its test and not the machine.
const MOST_BYTES: isize = 4 << 30;

thread_local! {
    /// The bytes held now and at most, since the measuring began. Freeing older blocks makes the first negative.
    static HELD: Cell<Option<(isize, isize)>> = const { Cell::new(None) };
}

/// The system's allocator, with a meter for [`peak_memory`].
pub struct Metered;

/// The result of `work`, and the most bytes that it held on this thread: zero unless the allocator is [`Metered`].
pub fn peak_memory<T>(work: impl FnOnce() -> T) -> (T, usize) {
    HELD.set(Some((0, 0)));
    let result = work();
    (result, HELD.take().map_or(0, |(_, peak)| peak as usize))
}

/// Whether the thread may hold so many more bytes.
fn charge(bytes: isize) -> bool {
    let Some((held, peak)) = HELD.get() else { return true };
    let wanted = held.saturating_add(bytes);
    let is_granted = wanted <= MOST_BYTES;
    HELD.set(Some((if is_granted { wanted } else { held }, peak.max(wanted))));
    is_granted
}

// SAFETY: every block comes from `System` and goes back to it, and a null pointer is how an allocator refuses.
unsafe impl GlobalAlloc for Metered {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        if !charge(layout.size() as isize) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        if !charge(layout.size() as isize) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        if !charge(size as isize - layout.size() as isize) {
            return std::ptr::null_mut();
        }
        // SAFETY: the caller's promises are passed on.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        charge(-(layout.size() as isize));
        // SAFETY: the caller's promises are passed on.
        unsafe { System.dealloc(block, layout) }
    }
}
