//! Memory for words. Page faults cost a large document more than parsing does, so on Linux a
//! large tape has a mapping of its own, with huge pages. The advice goes with the mapping, and
//! never touches the heap of the program.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::{__m128i, _mm_sfence, _mm_stream_si128};

use allocator_api2::vec::Vec;

#[cfg(not(target_os = "linux"))]
pub(super) use allocator_api2::alloc::Global as Pages;
#[cfg(target_os = "linux")]
pub(super) use linux::Pages;

pub(super) type WordVec = Vec<u64, Pages>;

/// Asks for the pages of so many words now, and not when they are first written.
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub(super) fn populate(first: *mut u64, words: usize) {
    #[cfg(target_os = "linux")]
    if words > 0 {
        // SAFETY: the advice changes no contents. Memory from the heap refuses it, unless aligned.
        unsafe { libc::madvise(first.cast(), words * size_of::<u64>(), libc::MADV_POPULATE_WRITE) };
    }
}

/// The words of a line of the cache.
pub(super) const LINE: usize = 8;
pub(super) type CacheLine = [u64; LINE];

/// Writes a line without first fetching it from memory, where the processor can.
///
/// # Safety
///
/// `place` must be writable, and aligned to its size. Nothing may touch it until this thread has
/// called [`end_writes_past_cache`].
#[inline(always)]
pub(super) unsafe fn write_past_cache(place: *mut CacheLine, line: CacheLine) {
    // SAFETY: the caller vouches for the place, and SSE2 is part of x86-64.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        for (index, part) in
            std::mem::transmute::<CacheLine, [__m128i; 4]>(line).into_iter().enumerate()
        {
            _mm_stream_si128(place.cast::<__m128i>().add(index), part);
        }
        #[cfg(not(target_arch = "x86_64"))]
        place.write(line);
    }
}

pub(super) fn end_writes_past_cache() {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: SSE is part of x86-64.
    unsafe {
        _mm_sfence()
    };
}

#[cfg(target_os = "linux")]
mod linux {
    use std::ptr::{self, NonNull};

    use allocator_api2::alloc::{AllocError, Allocator, Global, Layout};

    /// Smaller allocations come from the global allocator, which can hand out the same pages again.
    const MAPPED_FROM: usize = 8 << 20;

    #[derive(Clone, Copy, Default)]
    pub(in crate::tape) struct Pages;

    type Allocation = Result<NonNull<[u8]>, AllocError>;

    fn is_mapped(layout: Layout) -> bool {
        layout.size() >= MAPPED_FROM
    }

    fn mapped(start: *mut libc::c_void, layout: Layout) -> Allocation {
        let start = NonNull::new(start).filter(|_| start != libc::MAP_FAILED).ok_or(AllocError)?;
        Ok(NonNull::slice_from_raw_parts(start.cast(), layout.size()))
    }

    // SAFETY: an allocation's size says where it came from, and so where it goes back to. Mappings are
    // aligned to pages, which is enough for words.
    unsafe impl Allocator for Pages {
        #[inline]
        fn allocate(&self, layout: Layout) -> Allocation {
            if !is_mapped(layout) {
                return Global.allocate(layout);
            }
            let access = libc::PROT_READ | libc::PROT_WRITE;
            let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS;
            // SAFETY: a new anonymous mapping, and advice that changes none of its contents.
            unsafe {
                let start = libc::mmap(ptr::null_mut(), layout.size(), access, flags, -1, 0);
                let allocation = mapped(start, layout)?;
                libc::madvise(start, layout.size(), libc::MADV_HUGEPAGE);
                Ok(allocation)
            }
        }

        #[inline]
        unsafe fn deallocate(&self, start: NonNull<u8>, layout: Layout) {
            // SAFETY: the caller gives back an allocation of this layout.
            unsafe {
                match is_mapped(layout) {
                    true => _ = libc::munmap(start.as_ptr().cast(), layout.size()),
                    false => Global.deallocate(start, layout),
                }
            }
        }

        unsafe fn grow(&self, start: NonNull<u8>, old: Layout, new: Layout) -> Allocation {
            // SAFETY: the caller gives up an allocation of the old layout, which the new one can hold.
            unsafe {
                if is_mapped(old) {
                    let (start, flags) = (start.as_ptr().cast(), libc::MREMAP_MAYMOVE);
                    return mapped(libc::mremap(start, old.size(), new.size(), flags), new);
                } else if !is_mapped(new) {
                    return Global.grow(start, old, new);
                }
                let allocation = self.allocate(new)?;
                allocation.cast().copy_from_nonoverlapping(start, old.size());
                self.deallocate(start, old);
                Ok(allocation)
            }
        }
    }
}
