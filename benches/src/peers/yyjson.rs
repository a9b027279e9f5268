//! yyjson, through its C interface.

#![allow(unsafe_code)]

use std::ptr;

use yyjson_sys::*;

use crate::Memory;
use crate::contender::Contender;
use crate::fold::{self, Digest, Fold};

/// yyjson with the system's allocator, or with its pool allocator over a buffer that is kept.
pub fn contender(memory: Memory) -> Contender {
    let mut buffer: Vec<u8> = Vec::new();
    Contender::new("yyjson", move |work, text| {
        let mut pool = yyjson_alc { malloc: None, realloc: None, free: None, ctx: ptr::null_mut() };
        // SAFETY: the pool gets the buffer's own capacity and outlives the document. Without flags
        // yyjson only reads `text`. The document is read before it is freed.
        unsafe {
            let mut allocator = ptr::null();
            if memory == Memory::Reused {
                buffer.reserve(yyjson_read_max_memory_usage(text.len(), 0));
                let (start, len) = (buffer.as_mut_ptr().cast(), buffer.capacity());
                assert!(yyjson_alc_pool_init(&mut pool, start, len));
                allocator = &raw const pool;
            }
            let start = text.as_ptr().cast_mut().cast();
            let document = yyjson_read_opts(start, text.len(), 0, allocator, ptr::null_mut());
            let answer = super::answer(work, &document.as_ref()?.root, |&root| digest(root));
            yyjson_doc_free(document);
            answer
        }
    })
}

/// # Safety
///
/// `value` belongs to a live document.
unsafe fn digest(value: *mut yyjson_val) -> u64 {
    // SAFETY: the caller's promise covers the value's children, and each is read as its own type.
    unsafe {
        let bytes =
            |text| std::slice::from_raw_parts(yyjson_get_str(text).cast(), yyjson_get_len(text));
        let children = 0..yyjson_get_len(value);
        if yyjson_is_arr(value) {
            let mut elements = yyjson_arr_iter_with(value);
            Digest::array(children.map(|_| digest(yyjson_arr_iter_next(&mut elements))))
        } else if yyjson_is_obj(value) {
            let mut members = yyjson_obj_iter_with(value);
            let keys = children.map(|_| yyjson_obj_iter_next(&mut members));
            Digest::object(keys.map(|key| (bytes(key), digest(yyjson_obj_iter_get_val(key)))))
        } else if yyjson_is_str(value) {
            Digest::string(bytes(value))
        } else if yyjson_is_real(value) {
            fold::float(yyjson_get_real(value))
        } else if yyjson_is_int(value) {
            yyjson_get_uint(value)
        } else if yyjson_is_bool(value) {
            fold::boolean(yyjson_get_bool(value))
        } else {
            fold::NULL
        }
    }
}
