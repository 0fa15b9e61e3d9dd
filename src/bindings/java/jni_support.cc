#include "jni_support.h"

#include <algorithm>
#include <cerrno>
#include <new>
#include <string>
#include <string_view>

#include "linebloom/error.h"

namespace linebloom::java {
namespace {

// A ByteBuffer holds less than 2 GiB.
constexpr std::size_t kMaxChunkBytes = std::size_t{1} << 30;

// The cases of Native.createException.
enum class ExceptionKind : jint {
  kArgument,
  kMemory,
  kFull,
  kIo,
  kNoSuchFile,
  kUnsupported,
  kState
};

ExceptionKind get_exception_kind(const Error& error) noexcept {
  switch (error.code()) {
    case ErrorCode::kInvalidArgument:
    case ErrorCode::kWrongKeyKind:
    case ErrorCode::kIncompatible:
      return ExceptionKind::kArgument;
    case ErrorCode::kOutOfMemory:
      return ExceptionKind::kMemory;
    case ErrorCode::kFull:
      return ExceptionKind::kFull;
    case ErrorCode::kIo:
    case ErrorCode::kCorrupt:
    case ErrorCode::kNewerFormat:
      return error.system_error() == ENOENT ? ExceptionKind::kNoSuchFile : ExceptionKind::kIo;
    case ErrorCode::kUnsupportedTarget:
      break;
  }
  return ExceptionKind::kState;
}

// The message is passed as bytes: it may contain a path, and JNI strings use modified UTF-8. If a
// JNI call fails, its exception is the one that propagates.
void throw_java_exception(JNIEnv* env, jclass native_class, ExceptionKind kind,
                          std::string_view message) noexcept {
  if (env->ExceptionCheck() == JNI_TRUE) return;
  jmethodID factory =
      env->GetStaticMethodID(native_class, "createException", "(I[B)Ljava/lang/Throwable;");
  if (factory == nullptr) return;
  const auto length = static_cast<jsize>(message.size());
  jbyteArray bytes = env->NewByteArray(length);
  if (bytes == nullptr) return;
  env->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(message.data()));
  jobject exception =
      env->CallStaticObjectMethod(native_class, factory, static_cast<jint>(kind), bytes);
  if (env->ExceptionCheck() == JNI_FALSE) env->Throw(static_cast<jthrowable>(exception));
}

// Passes a prefix of `bytes` to `method` as a ByteBuffer, and returns the byte count it processed.
std::size_t call_with_buffer(JNIEnv* env, jobject stream, jmethodID method,
                             std::span<std::byte> bytes) {
  const auto size = static_cast<jlong>(std::min(bytes.size(), kMaxChunkBytes));
  jobject buffer = env->NewDirectByteBuffer(bytes.data(), size);
  check_pending_exception(env);
  const jint byte_count = env->CallIntMethod(stream, method, buffer);
  env->DeleteLocalRef(buffer);
  check_pending_exception(env);
  return static_cast<std::size_t>(byte_count);
}

jmethodID get_stream_method(JNIEnv* env, jobject stream, const char* name) {
  jmethodID method =
      env->GetMethodID(env->GetObjectClass(stream), name, "(Ljava/nio/ByteBuffer;)I");
  check_pending_exception(env);
  return method;
}

}  // namespace

void check_pending_exception(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_TRUE) throw PendingJavaException();
}

void translate_current_exception(JNIEnv* env, jclass native_class) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    throw_java_exception(env, native_class, get_exception_kind(error), error.what());
  } catch (const UnsupportedOperation& error) {
    throw_java_exception(env, native_class, ExceptionKind::kUnsupported, error.what());
  } catch (const std::bad_alloc&) {
    throw_java_exception(env, native_class, ExceptionKind::kMemory, "out of native memory");
  } catch (const std::exception& error) {
    throw_java_exception(env, native_class, ExceptionKind::kState, error.what());
  }
}

jlongArray new_long_array(JNIEnv* env, std::span<const jlong> values) {
  const auto length = static_cast<jsize>(values.size());
  jlongArray array = env->NewLongArray(length);
  check_pending_exception(env);
  env->SetLongArrayRegion(array, 0, length, values.data());
  return array;
}

std::filesystem::path decode_path(JNIEnv* env, jbyteArray bytes) {
  const jsize length = env->GetArrayLength(bytes);
  std::string path(static_cast<std::size_t>(length), '\0');
  env->GetByteArrayRegion(bytes, 0, length, reinterpret_cast<jbyte*>(path.data()));
  return path;
}

ByteSink make_sink(JNIEnv* env, jobject sink) {
  return [env, sink, write_bytes = get_stream_method(env, sink, "writeBytes")](
             std::span<const std::byte> bytes) {
    // JNI has no read-only buffers; Streams.Sink only reads.
    std::span remaining(const_cast<std::byte*>(bytes.data()), bytes.size());
    while (!remaining.empty())
      remaining = remaining.subspan(call_with_buffer(env, sink, write_bytes, remaining));
  };
}

ByteSource make_source(JNIEnv* env, jobject source) {
  return [env, source,
          read_bytes = get_stream_method(env, source, "readBytes")](std::span<std::byte> bytes) {
    return call_with_buffer(env, source, read_bytes, bytes);
  };
}

}  // namespace linebloom::java
