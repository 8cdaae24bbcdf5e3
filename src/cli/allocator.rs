//! The system's allocator, with a say in what happens when it fails. Rust's own answer is to abort.
//!
//! Only the program and the Python module install it. Whoever links the library keeps their own.
#![allow(unsafe_code, reason = "an allocator cannot be written without it")]

use std::alloc::{GlobalAlloc, Layout, System};

use crate::memory;

/// A thread's stack, as Rust sizes it, and ample room for what the runtime maps beside it.
const THREAD_BYTES: usize = 9 << 18;

/// Calls its function whenever the system has no memory, and tries again if that returns. The function must not panic.
pub struct Allocator(pub fn());

impl Allocator {
    #[inline(always)]
    fn insist(&self, attempt: impl Fn() -> *mut u8) -> *mut u8 {
        loop {
            let block = attempt();
            if !block.is_null() {
                return block;
            }
            self.fail();
        }
    }

    /// A panic that reaches a C function aborts, so none can unwind out of the allocator.
    #[cold]
    extern "C" fn fail(&self) {
        self.0();
    }
}

// SAFETY: every call goes to `System` with the caller's own arguments, and a call that failed has changed nothing, so it
// may be repeated. Nothing unwinds: see `fail`.
unsafe impl GlobalAlloc for Allocator {
    #[inline]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        self.insist(|| unsafe { System.alloc(layout) })
    }

    #[inline]
    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        self.insist(|| unsafe { System.alloc_zeroed(layout) })
    }

    #[inline]
    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        self.insist(|| unsafe { System.realloc(block, layout, size) })
    }

    #[inline]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        unsafe { System.dealloc(block, layout) }
    }
}

/// Memory that is set aside until this is dropped. It is never touched, so it costs only addresses.
pub struct Reserve(*mut u8, Layout);

// SAFETY: the block has one owner, and `System` frees from any thread.
unsafe impl Send for Reserve {}

impl Reserve {
    /// `None` if there is not that much.
    pub fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::array::<u8>(bytes.max(1)).ok()?;
        // SAFETY: the size is not zero. The black box keeps the compiler from dropping a block that is never used.
        let block = std::hint::black_box(unsafe { System.alloc(layout) });
        (!block.is_null()).then(|| Self(block, layout))
    }
}

impl Drop for Reserve {
    fn drop(&mut self) {
        // SAFETY: `new` got this block from `System` with this layout.
        unsafe { System.dealloc(self.0, self.1) }
    }
}

/// Whether a cap leaves room for so many more threads. One that gets its stack and nothing more aborts the process.
pub fn has_room_for_threads(count: usize) -> bool {
    memory::address_cap().is_none() || Reserve::new((count + 1) * THREAD_BYTES).is_some()
}

/// glibc claims 64 MB of addresses for each thread's heap, which would use up a cap long before memory does.
pub fn fit_heaps_to_cap() {
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    if let Some(heaps) = memory::address_cap().map(|cap| (cap >> 29).max(1)).filter(|&heaps| heaps < 1024) {
        // SAFETY: it only sets a number, under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, heaps as i32) };
    }
}
