//! fastbloom and sbbf-rs behind a C interface (see ../rust.cc). Each call takes a whole batch, so
//! the loop, the hash and the filter are compiled together.

use std::hash::{BuildHasher, Hasher};
use std::slice;

use fastbloom::BloomFilter;
use foldhash::fast::FixedState;
use sbbf_rs::{FilterFn, BUCKET_SIZE};

/// libstdc++'s `std::string_view`.
#[repr(C)]
pub struct StringView {
    size: usize,
    data: *const u8,
}

/// `count` keys. Exactly one of the pointers is null.
#[repr(C)]
pub struct Batch {
    ints: *const u64,
    strings: *const StringView,
    count: usize,
}

impl Batch {
    /// Calls `visit` with every key's position and foldhash, the hash that fastbloom recommends.
    #[inline(always)]
    unsafe fn for_each_hash(&self, mut visit: impl FnMut(usize, u64)) {
        let state = FixedState::default();
        if self.strings.is_null() {
            for (i, key) in slice::from_raw_parts(self.ints, self.count)
                .iter()
                .enumerate()
            {
                visit(i, state.hash_one(key));
            }
        } else {
            for (i, key) in slice::from_raw_parts(self.strings, self.count)
                .iter()
                .enumerate()
            {
                let mut hasher = state.build_hasher();
                hasher.write(slice::from_raw_parts(key.data, key.size));
                visit(i, hasher.finish());
            }
        }
    }
}

#[no_mangle]
extern "C" fn fastbloom_new(bits: usize, k: u32) -> Box<BloomFilter> {
    Box::new(BloomFilter::with_num_bits(bits).hashes(k))
}

#[no_mangle]
extern "C" fn fastbloom_free(_filter: Box<BloomFilter>) {}

#[no_mangle]
extern "C" fn fastbloom_clear(filter: &mut BloomFilter) {
    filter.clear();
}

#[no_mangle]
unsafe extern "C" fn fastbloom_insert(filter: &mut BloomFilter, keys: Batch) {
    keys.for_each_hash(|_, hash| {
        filter.insert_hash(hash);
    });
}

#[no_mangle]
unsafe extern "C" fn fastbloom_query(filter: &BloomFilter, keys: Batch, out: *mut bool) {
    keys.for_each_hash(|i, hash| *out.add(i) = filter.contains_hash(hash));
}

// Making the FilterFn beside each loop lets the compiler inline its dynamic call.
#[no_mangle]
unsafe extern "C" fn sbbf_insert(bits: *mut u8, size_bytes: usize, keys: Batch) {
    let filter = FilterFn::new();
    keys.for_each_hash(|_, hash| {
        filter.insert(bits, size_bytes / BUCKET_SIZE, hash);
    });
}

#[no_mangle]
unsafe extern "C" fn sbbf_query(bits: *const u8, size_bytes: usize, keys: Batch, out: *mut bool) {
    let filter = FilterFn::new();
    keys.for_each_hash(|i, hash| {
        *out.add(i) = filter.contains(bits, size_bytes / BUCKET_SIZE, hash)
    });
}
