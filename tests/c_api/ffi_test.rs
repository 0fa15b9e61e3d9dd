//! Calls the C API through Rust's FFI, with declarations written by hand.
use std::ffi::{c_char, c_void, CStr};
use std::mem::{size_of, zeroed};
use std::ptr::null_mut;

#[repr(C)]
struct Options {
    struct_size: usize,
    filter_type: i32,
    key_kind: u64,
    capacity: u64,
    fpr: f64,
    optional_fields: [u64; 9],
}

extern "C" {
    fn linebloom_create_filter(options: &Options, out: &mut *mut c_void) -> i32;
    fn linebloom_destroy_filter(filter: *mut c_void);
    fn linebloom_insert_int(filter: *mut c_void, key: i64) -> i32;
    fn linebloom_insert_if_absent_string(
        filter: *mut c_void,
        key: *const u8,
        length: usize,
        out: &mut bool,
    ) -> i32;
    fn linebloom_get_error_message() -> *const c_char;
}

fn main() {
    unsafe {
        let options = Options {
            struct_size: size_of::<Options>(),
            filter_type: 1,
            key_kind: 2,
            capacity: 100,
            fpr: 1e-4,
            optional_fields: zeroed(),
        };
        let mut filter = null_mut();
        assert_eq!(linebloom_create_filter(&options, &mut filter), 0);
        for (key, expected) in [("ant", true), ("", true), ("ant", false)] {
            let mut is_new = !expected;
            let status =
                linebloom_insert_if_absent_string(filter, key.as_ptr(), key.len(), &mut is_new);
            assert_eq!((status, is_new), (0, expected));
        }
        // The C++ exception becomes LINEBLOOM_ERROR_WRONG_KEY_KIND.
        assert_eq!(linebloom_insert_int(filter, 1), 4);
        let message = CStr::from_ptr(linebloom_get_error_message());
        assert!(message.to_string_lossy().contains("string"));
        linebloom_destroy_filter(filter);
    }
}
