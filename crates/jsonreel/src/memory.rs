//! Growing the buffers of a large document. Page faults cost it more than parsing does.

/// Below this size a buffer cannot hold a whole huge page for sure.
const HUGE_PAGES_FROM: usize = 4 << 20;

/// If `buffer` is about to fill, grows it once to what the whole input looks like needing, now
/// that `done` of `total` bytes have been read. The next step wants `headroom` entries.
#[inline]
pub(crate) fn reserve_by_progress<T>(
    buffer: &mut Vec<T>,
    headroom: usize,
    done: usize,
    total: usize,
) {
    let expected_next =
        (buffer.len() as u64 * (total - done).min(1 << 16) as u64 / done as u64) as usize;
    if buffer.capacity() - buffer.len() < headroom.max(expected_next) {
        let expected_rest = buffer.len() as u64 * (total - done) as u64 / done as u64;
        let wanted = usize::try_from(expected_rest + expected_rest / 8).unwrap_or(0);
        // It is a guess: if it is refused, the buffer grows as it is written.
        if buffer.try_reserve(wanted.saturating_add(headroom)).is_ok() {
            prefer_huge_pages(buffer);
        }
    }
}

/// Makes room for `more` entries, for an input whose size is not known.
#[cfg(feature = "serde")]
pub(crate) fn make_room<T>(buffer: &mut Vec<T>, more: usize) {
    if buffer.capacity() - buffer.len() < more {
        buffer.reserve(more);
        prefer_huge_pages(buffer);
    }
}

#[allow(unsafe_code)]
fn prefer_huge_pages<T>(buffer: &mut Vec<T>) {
    let bytes = buffer.capacity() * size_of::<T>();
    if bytes >= HUGE_PAGES_FROM {
        #[cfg(target_os = "linux")]
        // SAFETY: this advice changes neither the contents nor the protection of any page. It
        // covers whole pages, so that the mapping is not split and can still be moved to grow.
        unsafe {
            let page = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            let skew = buffer.as_ptr().addr() % page;
            let start = buffer.as_mut_ptr().wrapping_byte_sub(skew);
            libc::madvise(start.cast(), bytes + skew, libc::MADV_HUGEPAGE);
        }
    }
}
