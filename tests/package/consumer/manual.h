// Declarations that the manual's C++ examples use without defining.
#pragma once

#include <linebloom/linebloom.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory_resource>
#include <string>
#include <unordered_set>
#include <vector>

inline const std::vector<std::uint64_t> keys{2, 3, 5};
inline const std::vector<std::uint64_t> probes{3, 4};
inline const std::vector<std::vector<std::uint64_t>> batches{keys, probes};
inline void process(std::uint64_t /*key*/) {}

struct ThreadPool {
  unsigned size() const { return 1; }
  void post(const std::function<void()>& task) { task(); }
};

inline const std::string url = "https://example.com/";
inline void fetch(const std::string& /*url*/) {}

struct Event {
  std::int64_t id = 1;
  std::chrono::system_clock::time_point time;
};
inline const Event event;

struct Database {
  template <class Visit>
  void for_each_id(Visit visit) const {
    visit(7);
  }
  void insert_and_commit(std::int64_t /*id*/) const {}
};
inline const Database db;
inline const std::int64_t id = 7;
inline int not_found() { return 1; }
