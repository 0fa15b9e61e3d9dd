// JNI utilities: exception translation, array pinning and stream adapters.
#pragma once

#include <jni.h>

#include <cstddef>
#include <exception>
#include <filesystem>
#include <new>
#include <span>
#include <stdexcept>
#include <type_traits>

#include "linebloom/io.h"

namespace linebloom::java {

// Unwinds the C++ stack when a Java exception is pending.
class PendingJavaException : public std::exception {};

// Becomes an UnsupportedOperationException.
class UnsupportedOperation : public std::logic_error {
 public:
  using std::logic_error::logic_error;
};

void check_pending_exception(JNIEnv* env);

// In a catch block, throws the matching Java exception. `native_class` is linebloom.Native.
void translate_current_exception(JNIEnv* env, jclass native_class) noexcept;

// Runs `action` so that no C++ exception reaches the JVM.
template <class Action>
auto translate_exceptions(JNIEnv* env, jclass native_class, const Action& action) noexcept {
  try {
    return action();
  } catch (...) {
    translate_current_exception(env, native_class);
    return std::invoke_result_t<Action>();
  }
}

// Zero-copy access to memory at `offset` bytes into `array`, or at address `offset` if `array` is
// null. While an array is pinned, its thread must make no other JNI call and wait for no Java
// thread.
template <class T>
class PinnedArray {
 public:
  PinnedArray(JNIEnv* env, jarray array, jlong offset) : env_(env), array_(array) {
    if (array == nullptr) {
      data_ = reinterpret_cast<T*>(offset);
      return;
    }
    base_ = env->GetPrimitiveArrayCritical(array, nullptr);
    if (base_ == nullptr) throw std::bad_alloc();
    data_ = reinterpret_cast<T*>(static_cast<std::byte*>(base_) + offset);
  }
  PinnedArray(const PinnedArray&) = delete;
  PinnedArray& operator=(const PinnedArray&) = delete;
  ~PinnedArray() {
    if (base_ == nullptr) return;
    env_->ReleasePrimitiveArrayCritical(array_, base_, std::is_const_v<T> ? JNI_ABORT : 0);
  }

  std::span<T> first(jint count) const noexcept { return {data_, static_cast<std::size_t>(count)}; }

 private:
  JNIEnv* env_;
  jarray array_;
  void* base_ = nullptr;
  T* data_ = nullptr;
};

jlongArray new_long_array(JNIEnv* env, std::span<const jlong> values);
std::filesystem::path decode_path(JNIEnv* env, jbyteArray bytes);

// Adapt a Streams.Sink and a Streams.Source. The results are valid for the current native call.
ByteSink make_sink(JNIEnv* env, jobject sink);
ByteSource make_source(JNIEnv* env, jobject source);

}  // namespace linebloom::java
