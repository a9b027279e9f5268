//! Hints for glibc's allocator, which does badly with batches of many small blocks.
//!
//! Each hint allocates a large block and frees it untouched. Other allocators lose nothing by it.

use std::hint::black_box;
use std::sync::Once;

/// Keeps the memory of dropped batches for the next ones, which would otherwise fault it in again.
///
/// glibc gives free memory back once there is twice as much as the largest block freed so far.
pub(crate) fn keep_freed_memory() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| allocate_and_free(24 << 20));
}

/// Grows this thread's heap in one step. glibc would make a system call for each column, and that
/// call stalls the page faults of every other thread.
pub(crate) fn make_room_for_batch() {
    allocate_and_free(8 << 20);
}

fn allocate_and_free(bytes: usize) {
    drop(black_box(Vec::<u8>::with_capacity(bytes)));
}
