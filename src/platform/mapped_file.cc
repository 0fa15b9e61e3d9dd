#include "src/platform/mapped_file.h"

#include <sys/mman.h>

#include <cerrno>

#include "linebloom/error.h"

namespace linebloom::platform {

MappedFile map_file(const File& file) {
  const std::optional<std::uint64_t> size = file.size_bytes();
  if (!size) {
    throw Error(ErrorCode::kIo, "cannot map " + file.name() + ": it is not a regular file", ENODEV);
  }
  if (*size == 0) return {};
  void* const start = mmap(nullptr, *size, PROT_READ, MAP_SHARED, file.descriptor(), 0);
  if (start == MAP_FAILED) throw_io_error("map", file.name());
  return {{static_cast<const std::byte*>(start), *size},
          {start, [length = *size](void* mapping) { munmap(mapping, length); }}};
}

}  // namespace linebloom::platform
