#include "shared_guard.h"

#include <algorithm>
#include <stdexcept>
#include <string>
#include <vector>

#include "filter_value.h"

namespace linebloom::redis {
namespace {

using std::chrono::milliseconds;

std::chrono::microseconds get_monotonic_time() noexcept {
  return std::chrono::microseconds(api::MonotonicMicroseconds());
}

// A random origin keeps a lost guard's tokens invalid in its successor. 52 bits leave tokens exact
// in clients that parse integers as doubles.
SharedGuard::Token generate_token_origin() noexcept {
  SharedGuard::Token origin = 0;
  api::GetRandomBytes(reinterpret_cast<unsigned char*>(&origin), sizeof(origin));
  return origin >> 12;
}

// Returns the number of IDs that were new.
std::uint64_t insert_ids(AnyFilter& filter, SharedGuard::Ids ids, std::uint64_t limit_bytes) {
  return call_with_size_limit(limit_bytes, filter.info().size_bytes(), [&] {
    return filter.insert_if_absent_many(ids, {}, kSingleThreaded);
  });
}

}  // namespace

SharedGuard::SharedGuard() noexcept
    : creation_time_(get_monotonic_time()), last_token_(generate_token_origin()) {}

SharedGuard::Token SharedGuard::begin_write(Ids ids, std::uint64_t limit_bytes) {
  PendingWrite write = {{ids.begin(), ids.end()}, sizeof(PendingWrite)};
  for (const std::string_view id : ids) write.size_bytes += sizeof(ServerString) + id.size();
  const std::uint64_t pending_bytes = pending_bytes_ + write.size_bytes;
  check_size_limit(pending_bytes, limit_bytes);
  pending_writes_.emplace(++last_token_, std::move(write));
  pending_bytes_ = pending_bytes;
  insert_into_filters(ids, limit_bytes);
  return last_token_;
}

bool SharedGuard::end_write(Token token, Ids ids, std::uint64_t limit_bytes) {
  const auto write = pending_writes_.find(token);
  if (write == pending_writes_.end()) {
    insert_into_filters(ids, limit_bytes);
    return false;
  }
  const auto is_same_id = [](std::string_view left, std::string_view right) {
    return left == right;
  };
  if (!std::ranges::equal(write->second.ids, ids, is_same_id)) {
    throw std::invalid_argument("token " + std::to_string(token) + " was issued for other IDs");
  }
  pending_bytes_ -= write->second.size_bytes;
  pending_writes_.erase(write);
  return true;
}

milliseconds SharedGuard::get_rebuild_delay(const RebuildOptions& options) const noexcept {
  Time earliest_start = creation_time_ + options.write_timeout;
  if (rebuild_)
    earliest_start = std::max(earliest_start, rebuild_->last_activity + rebuild_->lease);
  return std::chrono::ceil<milliseconds>(std::max(earliest_start - get_monotonic_time(), Time(0)));
}

SharedGuard::Token SharedGuard::begin_rebuild(const RebuildOptions& options,
                                              std::uint64_t limit_bytes) {
  // The filter grows if necessary; the headroom only keeps lookups at one probe.
  const GrowingOptions filter_options = {
      .capacity = std::max(options.min_capacity, id_count_ + id_count_ / 4), .fpr = options.fpr};
  auto filter = call_with_size_limit(limit_bytes, 0, [&] {
    return std::make_unique<GrowingFilter>(KeyKind::kString, filter_options);
  });
  std::vector<std::string_view> pending_ids;
  for (const auto& [token, write] : pending_writes_) {
    pending_ids.insert(pending_ids.end(), write.ids.begin(), write.ids.end());
  }
  const std::uint64_t distinct_id_count = insert_ids(*filter, pending_ids, limit_bytes);
  rebuild_ = Rebuild{.token = ++last_token_,
                     .filter = std::move(filter),
                     .lease = options.lease,
                     .last_activity = get_monotonic_time(),
                     .distinct_id_count = distinct_id_count};
  return last_token_;
}

void SharedGuard::load_ids(Token token, Ids ids, std::uint64_t limit_bytes) {
  Rebuild& rebuild = get_rebuild(token);
  rebuild.distinct_id_count += insert_ids(*rebuild.filter, ids, limit_bytes);
  rebuild.loaded_id_count += ids.size();
  rebuild.last_activity = get_monotonic_time();
}

void SharedGuard::commit_rebuild(Token token, std::uint64_t expected_id_count) {
  Rebuild& rebuild = get_rebuild(token);
  // Detects a pipelined LOAD whose error the client did not see.
  if (rebuild.loaded_id_count != expected_id_count) {
    throw std::invalid_argument("id_count is " + std::to_string(expected_id_count) +
                                ", but the rebuild has loaded " +
                                std::to_string(rebuild.loaded_id_count) + " IDs");
  }
  current_ = std::move(rebuild.filter);
  id_count_ = rebuild.distinct_id_count;
  ++rebuild_count_;
  rebuild_.reset();
}

bool SharedGuard::abort_rebuild(Token token) noexcept {
  if (!rebuild_ || rebuild_->token != token) return false;
  rebuild_.reset();
  return true;
}

void SharedGuard::unload() noexcept {
  current_.reset();
  rebuild_.reset();
  id_count_ = 0;
}

std::uint64_t SharedGuard::get_memory_usage() const noexcept {
  return sizeof(*this) + pending_bytes_ + (current_ ? current_->info().size_bytes() : 0) +
         (rebuild_ ? rebuild_->filter->info().size_bytes() : 0);
}

SharedGuard::Rebuild& SharedGuard::get_rebuild(Token token) {
  if (rebuild_ && rebuild_->token == token) return *rebuild_;
  throw std::invalid_argument("no rebuild with token " + std::to_string(token) +
                              " is in progress; restart with LB.GUARD.BEGIN");
}

// A filter that cannot grow is discarded: lookups then pass, and the write can proceed.
void SharedGuard::insert_into_filters(Ids ids, std::uint64_t limit_bytes) noexcept {
  try {
    if (current_) id_count_ += insert_ids(*current_, ids, limit_bytes);
    if (rebuild_) rebuild_->distinct_id_count += insert_ids(*rebuild_->filter, ids, limit_bytes);
  } catch (const std::exception& error) {
    api::Log(nullptr, "warning", "linebloom unloaded a guard: %s", error.what());
    unload();
  }
}

}  // namespace linebloom::redis
