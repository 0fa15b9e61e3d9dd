// Times save, load and map against a plain synced write and a plain read of the same bytes.
//
//   files_bench [CAPACITY [DIRECTORY [ROUNDS]]]     the default capacity, 1e9, makes a 1.26 GB file
#include <fcntl.h>
#include <linebloom/linebloom.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <numeric>
#include <string>
#include <system_error>
#include <vector>

namespace {

namespace fs = std::filesystem;
using linebloom::IntFilter;

template <class Result>
Result check_system_call(Result result) {
  if (result < 0) throw std::system_error(errno, std::generic_category());
  return result;
}

void write_raw(const fs::path& path, std::span<const std::byte> bytes) {
  const int descriptor = check_system_call(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL, 0600));
  while (!bytes.empty())
    bytes = bytes.subspan(check_system_call(write(descriptor, bytes.data(), bytes.size())));
  check_system_call(fsync(descriptor));
  close(descriptor);
}

// Reads into newly mapped huge pages, the fastest method without the library.
void read_raw(const fs::path& path) {
  const std::size_t size = fs::file_size(path);
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) check_system_call(-1);
  madvise(memory, size, MADV_HUGEPAGE);
  const int descriptor = check_system_call(open(path.c_str(), O_RDONLY));
  for (std::size_t offset = 0; offset < size;) {
    offset +=
        check_system_call(read(descriptor, static_cast<char*>(memory) + offset, size - offset));
  }
  close(descriptor);
  munmap(memory, size);
}

void evict_page_cache(const fs::path& path) {
  const int descriptor = check_system_call(open(path.c_str(), O_RDONLY));
  posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
  close(descriptor);
}

IntFilter build_filter(std::uint64_t capacity) {
  IntFilter filter({.capacity = capacity});
  std::vector<std::uint64_t> keys;
  for (std::uint64_t first = 0; first < capacity; first += keys.size()) {
    keys.resize(std::min<std::uint64_t>(capacity - first, 1 << 24));
    std::iota(keys.begin(), keys.end(), first);
    filter.insert_many(keys);
  }
  return filter;
}

struct TimedOperation {
  std::function<void()> prepare;
  std::function<void()> run;
  std::vector<double> seconds = {};

  void measure() {
    prepare();
    const auto start = std::chrono::steady_clock::now();
    run();
    seconds.push_back(
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
  }

  double compute_median() {
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2];
  }
};

struct Row {
  const char* name;
  TimedOperation linebloom_case;
  TimedOperation raw_case;
};

}  // namespace

int main(int argc, char** argv) {
  const auto capacity = static_cast<std::uint64_t>(argc > 1 ? std::stod(argv[1]) : 1e9);
  const fs::path directory = argc > 2 ? argv[2] : ".";
  const int rounds = std::max(1, argc > 3 ? std::stoi(argv[3]) : 5);
  const std::string stem = directory / ("files_bench." + std::to_string(getpid()));
  const fs::path filter_path = stem + ".lbf";
  const fs::path raw_path = stem + ".raw";

  const IntFilter filter = build_filter(capacity);
  const auto load = [&] { IntFilter::load(filter_path); };
  const auto read = [&] { read_raw(raw_path); };
  std::vector<Row> rows = {
      {"save",
       {[&] { fs::remove(filter_path); }, [&] { filter.save(filter_path); }},
       {[&] { fs::remove(raw_path); }, [&] { write_raw(raw_path, filter.bytes()); }}},
      // Each runs once untimed, so that neither includes the hypervisor's first page faults.
      {"load, from disk",
       {[&] {
          load();
          evict_page_cache(filter_path);
        },
        load},
       {[&] {
          read();
          evict_page_cache(raw_path);
        },
        read}},
      {"load, cached", {load, load}, {read, read}},
      {"map, cached", {load, [&] { IntFilter::map(filter_path); }}, {read, read}},
  };
  for (int round = 0; round < rounds; ++round) {
    for (Row& row : rows) {
      (round % 2 == 0 ? row.linebloom_case : row.raw_case).measure();
      (round % 2 == 0 ? row.raw_case : row.linebloom_case).measure();
    }
  }
  fs::remove(filter_path);
  fs::remove(raw_path);

  std::printf("%.3f GB, medians of %d rounds\n%-16s %12s %9s %11s\n", filter.bytes().size() / 1e9,
              rounds, "", "linebloom s", "plain s", "time ratio");
  for (Row& row : rows) {
    std::printf("%-16s %12.3f %9.3f %11.2f\n", row.name, row.linebloom_case.compute_median(),
                row.raw_case.compute_median(),
                row.linebloom_case.compute_median() / row.raw_case.compute_median());
  }
}
