// The methods of linebloom.Native, which documents them and checks their arguments.
#include "natives.h"

#include <algorithm>
#include <array>
#include <bit>
#include <chrono>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "handle.h"
#include "jni_support.h"
#include "key_decoder.h"
#include "linebloom/block_filter.h"
#include "linebloom/error.h"
#include "linebloom/expiring_filter.h"
#include "linebloom/growing_filter.h"
#include "linebloom/open_any.h"
#include "linebloom/window_filter.h"

namespace linebloom::java {
namespace {

constexpr jint kQuery = 0;
constexpr jint kInsert = 2;
constexpr jlong kAnyKeyKind = 0;

Handle& get_handle(jlong address) noexcept { return *reinterpret_cast<Handle*>(address); }

jlong create_handle(std::unique_ptr<AnyFilter> filter) {
  return reinterpret_cast<jlong>(std::make_unique<Handle>(std::move(filter)).release());
}

jboolean to_jboolean(bool value) noexcept { return static_cast<jboolean>(value); }

// In the order of Java's FilterType.
constexpr std::array kFilterTypes{FilterType::kFixed, FilterType::kGrowing, FilterType::kWindow,
                                  FilterType::kExpiring};

jlong to_ordinal(FilterType type) noexcept {
  return std::ranges::find(kFilterTypes, type) - kFilterTypes.begin();
}

jlong create(JNIEnv* env, jclass native_class, jlong key_kind, jint type_ordinal, jlong key_count,
             jdouble fpr, jlong signed_seed, jlong max_bytes, jlong span_nanos) {
  const auto kind = static_cast<KeyKind>(key_kind);
  const auto capacity = static_cast<std::uint64_t>(key_count);
  const auto seed = static_cast<std::uint64_t>(signed_seed);
  const FilterType type = kFilterTypes[static_cast<std::size_t>(type_ordinal)];
  const std::chrono::nanoseconds span(span_nanos);
  return translate_exceptions(env, native_class, [&] {
    if (type == FilterType::kGrowing) {
      const GrowingOptions options{capacity, fpr, seed, static_cast<std::uint64_t>(max_bytes)};
      return create_handle(std::make_unique<GrowingFilter>(kind, options));
    }
    if (type == FilterType::kWindow) {
      const WindowOptions options{capacity, fpr, seed, span};
      return create_handle(std::make_unique<WindowFilter>(kind, options));
    }
    if (type == FilterType::kExpiring) {
      const ExpiringOptions options{capacity, fpr, seed, span};
      return create_handle(std::make_unique<ExpiringFilter>(kind, options));
    }
    return create_handle(std::make_unique<BlockFilter>(kind, Options{capacity, fpr, seed}));
  });
}

// A mismatched key kind or filter type becomes an IOException, as a corrupt file does.
template <class Open>
jlong open_serialized(JNIEnv* env, jclass native_class, jlong kind, const Open& open) {
  return translate_exceptions(env, native_class, [&] {
    ReadOptions options;
    if (kind != kAnyKeyKind) options.key_kind = static_cast<KeyKind>(kind);
    try {
      return create_handle(open(options));
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kIncompatible) throw Error(ErrorCode::kIo, error.what());
      if (error.code() != ErrorCode::kWrongKeyKind) throw;
      throw Error(ErrorCode::kIo, std::string(error.what()) +
                                      "; read integer keys with LongBloomFilter, string keys with "
                                      "StringBloomFilter, and others with TypedBloomFilter and "
                                      "their KeyType");
    }
  });
}

jlong read(JNIEnv* env, jclass native_class, jlong kind, jobject source) {
  return open_serialized(env, native_class, kind, [&](const ReadOptions& options) {
    return read_any(make_source(env, source), options);
  });
}

jlong load(JNIEnv* env, jclass native_class, jlong kind, jbyteArray path) {
  return open_serialized(env, native_class, kind, [&](const ReadOptions& options) {
    return load_any(decode_path(env, path), options);
  });
}

jlong copy(JNIEnv* env, jclass native_class, jlong handle) {
  return translate_exceptions(env, native_class,
                              [&] { return create_handle(get_handle(handle).clone_filter()); });
}

jlong copy_empty(JNIEnv* env, jclass native_class, jlong handle) {
  return translate_exceptions(env, native_class, [&] {
    return create_handle(get_handle(handle).with_filter(
        [](const AnyFilter& filter) { return filter.clone_empty_any(); }));
  });
}

jlong combine_key_kinds(JNIEnv* env, jclass native_class, jlongArray field_kinds) {
  return translate_exceptions(env, native_class, [&] {
    const jint count = env->GetArrayLength(field_kinds);
    const PinnedArray<const KeyKind> fields(env, field_kinds, 0);
    return static_cast<jlong>(make_tuple_kind(fields.first(count)));
  });
}

void close(JNIEnv* /*env*/, jclass /*native_class*/, jlong handle,
           jboolean has_concurrent_callers) {
  get_handle(handle).close(has_concurrent_callers == JNI_TRUE);
}

void destroy(JNIEnv* /*env*/, jclass /*native_class*/, jlong handle) {
  const std::unique_ptr<Handle> owner(&get_handle(handle));
}

jlong get_allocated_bytes(JNIEnv* /*env*/, jclass /*native_class*/) {
  return Handle::get_allocated_bytes();
}

jboolean put(JNIEnv* env, jclass native_class, jlong address, jlong key) {
  Handle& handle = get_handle(address);
  return translate_exceptions(env, native_class, [&] {
    return to_jboolean(handle.insert_if_absent(handle.hasher().hash_key(key)));
  });
}

jboolean might_contain(JNIEnv* env, jclass native_class, jlong address, jlong key) {
  Handle& handle = get_handle(address);
  return translate_exceptions(env, native_class, [&] {
    return to_jboolean(handle.may_contain(handle.hasher().hash_key(key)));
  });
}

// Unpins the array before the caller acquires any lock.
Hash hash_bytes(JNIEnv* env, const KeyHasher& hasher, jbyteArray array, jlong offset, jint length) {
  const PinnedArray<const char> pinned(env, array, offset);
  const std::span key = pinned.first(length);
  return hasher.hash_key(std::string_view(key.data(), key.size()));
}

jboolean apply_to_bytes(JNIEnv* env, jclass native_class, jlong address, jint operation,
                        jbyteArray array, jlong offset, jint length) {
  Handle& handle = get_handle(address);
  return translate_exceptions(env, native_class, [&] {
    const Hash hash = hash_bytes(env, handle.hasher(), array, offset, length);
    return to_jboolean(operation == kQuery ? handle.may_contain(hash)
                                           : handle.insert_if_absent(hash));
  });
}

void hash_keys(JNIEnv* env, jclass native_class, jlong address, jlong kind, jbyteArray encoded,
               jint length, jlongArray out, jint out_offset, jint count) {
  translate_exceptions(env, native_class, [&] {
    const KeyHasher& hasher = get_handle(address).hasher();
    hasher.require_key_kind(static_cast<KeyKind>(kind));
    const PinnedArray<const std::byte> bytes(env, encoded, 0);
    const PinnedArray<Hash> hashes(env, out, out_offset * jlong{sizeof(Hash)});
    hash_encoded_keys(hasher, bytes.first(length), hashes.first(count));
  });
}

// The arguments of a bulk call other than its keys.
struct BulkRequest {
  jint operation;
  jint key_count;
  jbooleanArray out;
  jint out_offset;
  jint thread_count;

  // `with_keys(action)` pins the keys, and returns action(keys).
  template <class WithKeys>
  jint run(JNIEnv* env, Handle& handle, const WithKeys& with_keys) const {
    const auto count = static_cast<std::size_t>(key_count);
    if (operation != kInsert) handle.end_bulk_insert();
    return handle.with_filter([&](AnyFilter& filter) {
      if (operation == kInsert && handle.should_buffer(count)) {
        // Draining the buffer can take a second, so no array may be pinned meanwhile.
        std::vector<Hash> hashes(count);
        with_keys([&](const Keys& keys) { handle.hasher().hash_keys(keys, hashes); });
        handle.insert_buffered(hashes, static_cast<unsigned>(thread_count));
        return 0;
      }
      const jint positive_count =
          with_keys([&](const Keys& keys) { return run_directly(env, filter, keys); });
      handle.update_allocated_bytes();
      return positive_count;
    });
  }

  jint run_directly(JNIEnv* env, AnyFilter& filter, const Keys& keys) const {
    const BulkOptions options{.threads = static_cast<unsigned>(thread_count)};
    if (operation == kInsert) {
      filter.insert_many(keys, options);
      return 0;
    }
    const PinnedArray<std::uint8_t> pinned(env, out, out_offset);
    const std::span results = pinned.first(key_count);
    return static_cast<jint>(operation == kQuery
                                 ? filter.may_contain_many(keys, results, options)
                                 : filter.insert_if_absent_many(keys, results, options));
  }
};

jint apply_to_longs(JNIEnv* env, jclass native_class, jlong address, jint operation,
                    jlongArray array, jlong offset, jint count, jbooleanArray out, jint out_offset,
                    jint thread_count) {
  const BulkRequest request{operation, count, out, out_offset, thread_count};
  return translate_exceptions(env, native_class, [&] {
    return request.run(env, get_handle(address), [&](const auto& action) {
      const PinnedArray<const Hash> hashes(env, array, offset);
      return action(hashes.first(count));
    });
  });
}

jint apply_to_strings(JNIEnv* env, jclass native_class, jlong address, jint operation,
                      jintArray key_offsets, jint count, jbyteArray array, jlong offset,
                      jint length, jbooleanArray out, jint out_offset, jint thread_count) {
  const BulkRequest request{operation, count, out, out_offset, thread_count};
  return translate_exceptions(env, native_class, [&] {
    return request.run(env, get_handle(address), [&](const auto& action) {
      const PinnedArray<const jint> offsets(env, key_offsets, 0);
      const PinnedArray<const char> bytes(env, array, offset);
      return action(StringKeys::from_offsets(offsets.first(count + 1), bytes.first(length)));
    });
  });
}

jlongArray get_info(JNIEnv* env, jclass native_class, jlong handle) {
  return translate_exceptions(env, native_class, [&] {
    const Info result =
        get_handle(handle).with_filter([](const AnyFilter& filter) { return filter.info(); });
    const std::array fields{to_ordinal(result.type),
                            static_cast<jlong>(result.capacity),
                            std::bit_cast<jlong>(result.fpr),
                            static_cast<jlong>(result.seed),
                            static_cast<jlong>(result.k),
                            static_cast<jlong>(result.size_bytes()),
                            static_cast<jlong>(result.part_count),
                            static_cast<jlong>(result.format_version)};
    return new_long_array(env, fields);
  });
}

jlongArray compute_stats(JNIEnv* env, jclass native_class, jlong handle) {
  return translate_exceptions(env, native_class, [&] {
    const Stats result =
        get_handle(handle).with_filter([](const AnyFilter& filter) { return filter.stats(); });
    const std::array fields{
        std::bit_cast<jlong>(result.fill), static_cast<jlong>(result.estimated_count),
        std::bit_cast<jlong>(result.current_fpr), static_cast<jlong>(result.overfull),
        static_cast<jlong>(result.saturated)};
    return new_long_array(env, fields);
  });
}

jlong get_serialized_size(JNIEnv* env, jclass native_class, jlong handle) {
  return translate_exceptions(env, native_class, [&] {
    return static_cast<jlong>(
        get_handle(handle).with_filter(std::mem_fn(&AnyFilter::serialized_size_bytes)));
  });
}

template <class Action>
auto apply_to_pair(JNIEnv* env, jclass native_class, jlong handle, jlong other,
                   const Action& action) {
  return translate_exceptions(env, native_class, [&] {
    return get_handle(handle).with_both_filters(get_handle(other), action);
  });
}

void merge(JNIEnv* env, jclass native_class, jlong handle, jlong other) {
  apply_to_pair(env, native_class, handle, other, std::mem_fn(&AnyFilter::merge));
}

jboolean is_compatible(JNIEnv* env, jclass native_class, jlong handle, jlong other) {
  return to_jboolean(
      apply_to_pair(env, native_class, handle, other, std::mem_fn(&AnyFilter::is_compatible)));
}

jboolean content_equals(JNIEnv* env, jclass native_class, jlong handle, jlong other) {
  return to_jboolean(apply_to_pair(env, native_class, handle, other,
                                   [](const AnyFilter& left, const AnyFilter& right) {
                                     return left.to_bytes() == right.to_bytes();
                                   }));
}

void clear(JNIEnv* env, jclass native_class, jlong address) {
  translate_exceptions(env, native_class, [&] {
    Handle& handle = get_handle(address);
    handle.end_bulk_insert();
    handle.with_filter([&](AnyFilter& filter) {
      filter.clear();
      handle.update_allocated_bytes();
    });
  });
}

void require_span(const AnyFilter& filter) {
  if (filter.info().span.count() == 0) {
    throw UnsupportedOperation("this method requires a filter with a span");
  }
}

void advance_to(JNIEnv* env, jclass native_class, jlong address, jlong nanos) {
  Handle& handle = get_handle(address);
  translate_exceptions(env, native_class, [&] {
    handle.with_filter([&](AnyFilter& filter) {
      require_span(filter);
      filter.advance_to(std::chrono::nanoseconds(nanos));
      handle.update_allocated_bytes();
    });
  });
}

jboolean holds_whole_span(JNIEnv* env, jclass native_class, jlong handle) {
  return translate_exceptions(env, native_class, [&] {
    return get_handle(handle).with_filter([](const AnyFilter& filter) {
      require_span(filter);
      return to_jboolean(filter.holds_whole_span());
    });
  });
}

void write(JNIEnv* env, jclass native_class, jlong handle, jobject sink) {
  translate_exceptions(env, native_class,
                       [&] { get_handle(handle).clone_filter()->write(make_sink(env, sink)); });
}

void save(JNIEnv* env, jclass native_class, jlong handle, jbyteArray path) {
  translate_exceptions(env, native_class,
                       [&] { get_handle(handle).clone_filter()->save(decode_path(env, path)); });
}

jlong get_buffer_address(JNIEnv* env, jclass /*native_class*/, jobject buffer) {
  return reinterpret_cast<jlong>(env->GetDirectBufferAddress(buffer));
}

template <class Function>
JNINativeMethod bind_method(const char* name, const char* signature, Function* function) noexcept {
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

bool register_natives(JNIEnv* env) noexcept {
  const std::array methods{
      bind_method("create", "(JIJDJJJ)J", create),
      bind_method("read", "(JLlinebloom/Streams$Source;)J", read),
      bind_method("load", "(J[B)J", load),
      bind_method("copy", "(J)J", copy),
      bind_method("copyEmpty", "(J)J", copy_empty),
      bind_method("combineKeyKinds", "([J)J", combine_key_kinds),
      bind_method("hashKeys", "(JJ[BI[JII)V", hash_keys),
      bind_method("close", "(JZ)V", close),
      bind_method("destroy", "(J)V", destroy),
      bind_method("getAllocatedBytes", "()J", get_allocated_bytes),
      bind_method("put", "(JJ)Z", put),
      bind_method("mightContain", "(JJ)Z", might_contain),
      bind_method("applyToBytes", "(JI[BJI)Z", apply_to_bytes),
      bind_method("applyToLongs", "(JI[JJI[ZII)I", apply_to_longs),
      bind_method("applyToStrings", "(JI[II[BJI[ZII)I", apply_to_strings),
      bind_method("getInfo", "(J)[J", get_info),
      bind_method("computeStats", "(J)[J", compute_stats),
      bind_method("getSerializedSize", "(J)J", get_serialized_size),
      bind_method("isCompatible", "(JJ)Z", is_compatible),
      bind_method("merge", "(JJ)V", merge),
      bind_method("contentEquals", "(JJ)Z", content_equals),
      bind_method("clear", "(J)V", clear),
      bind_method("advanceTo", "(JJ)V", advance_to),
      bind_method("holdsWholeSpan", "(J)Z", holds_whole_span),
      bind_method("write", "(JLlinebloom/Streams$Sink;)V", write),
      bind_method("save", "(J[B)V", save),
      bind_method("getBufferAddress", "(Ljava/nio/Buffer;)J", get_buffer_address),
  };
  jclass native_class = env->FindClass("linebloom/Native");
  return native_class != nullptr &&
         env->RegisterNatives(native_class, methods.data(), static_cast<jint>(methods.size())) ==
             JNI_OK;
}

}  // namespace
}  // namespace linebloom::java

jint linebloom_register_natives(JavaVM* vm) {
  JNIEnv* env = nullptr;
  if (vm->GetEnv(reinterpret_cast<void**>(&env), JNI_VERSION_10) != JNI_OK) return JNI_ERR;
  return linebloom::java::register_natives(env) ? JNI_VERSION_10 : JNI_ERR;
}
