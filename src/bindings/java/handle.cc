#include "handle.h"

#include <atomic>
#include <utility>

#include "linebloom/concurrent_filter.h"

namespace linebloom::java {
namespace {

// An upper estimate of a filter's locks and metadata, so that many tiny filters also count.
constexpr std::uint64_t kOverheadBytes = 4096;
// Released pages still use address space and page tables, and count as 1/64 of their size.
constexpr std::uint64_t kReleasedBytesDivisor = 64;

std::atomic<std::int64_t>& get_total_allocated_bytes() noexcept {
  static std::atomic<std::int64_t> total_bytes{0};
  return total_bytes;
}

}  // namespace

Handle::Handle(std::unique_ptr<AnyFilter> filter)
    : filter_(make_concurrent(std::move(filter))),
      hasher_(filter_->hasher()),
      is_thread_safe_(filter_->is_thread_safe()) {
  set_allocated_bytes(kOverheadBytes + filter_->info().size_bytes());
}

Handle::~Handle() {
  set_allocated_bytes(0);
  get_total_allocated_bytes().fetch_sub(buffer_bytes_, std::memory_order_relaxed);
}

std::int64_t Handle::get_allocated_bytes() noexcept {
  return get_total_allocated_bytes().load(std::memory_order_relaxed);
}

void Handle::set_allocated_bytes(std::uint64_t bytes) noexcept {
  const std::int64_t delta = static_cast<std::int64_t>(bytes) - allocated_bytes_;
  if (delta == 0) return;
  allocated_bytes_ += delta;
  get_total_allocated_bytes().fetch_add(delta, std::memory_order_relaxed);
}

// A thread-safe filter has a constant size, so concurrent callers write nothing.
void Handle::update_allocated_bytes() noexcept {
  set_allocated_bytes(kOverheadBytes + filter_->info().size_bytes());
}

void Handle::update_buffer_bytes() noexcept {
  const auto bytes = static_cast<std::int64_t>(inserter_ ? inserter_->size_bytes() : 0);
  get_total_allocated_bytes().fetch_add(bytes - std::exchange(buffer_bytes_, bytes),
                                        std::memory_order_relaxed);
}

// Each new inserter faults in new pages, which a caller that alternates inserts and queries would
// not repay. So the first quarter of a preferred batch is inserted directly.
bool Handle::should_buffer(std::size_t key_count) noexcept {
  const std::size_t batch_size = filter_->get_preferred_batch_size();
  return batch_size != 0 && bulk_key_count_.fetch_add(key_count) >= batch_size / 4;
}

void Handle::insert_buffered(std::span<const Hash> hashes, unsigned thread_count) {
  const BulkOptions options{.threads = thread_count};
  // Concurrent callers insert directly, so that they neither wait nor need a buffer each.
  const std::unique_lock lock(inserter_mutex_, std::try_to_lock);
  if (!lock || bulk_key_count_ == 0) return filter_->insert_many(hashes, options);
  if (!inserter_ || inserter_thread_count_ != thread_count) {
    inserter_ = filter_->create_bulk_inserter(options);
    inserter_thread_count_ = thread_count;
  }
  inserter_->insert_many(hashes);
  update_buffer_bytes();
}

void Handle::end_bulk_insert() noexcept {
  if (bulk_key_count_.load(std::memory_order_acquire) == 0) return;
  const std::lock_guard lock(inserter_mutex_);
  inserter_.reset();
  update_buffer_bytes();
  bulk_key_count_ = 0;
}

bool Handle::insert_if_absent(Hash hash) {
  end_bulk_insert();
  if (is_thread_safe_) return filter_->insert_if_absent(hash);
  return with_filter([&](AnyFilter& filter) {
    const bool is_new = filter.insert_if_absent(hash);
    update_allocated_bytes();
    return is_new;
  });
}

bool Handle::may_contain(Hash hash) {
  end_bulk_insert();
  if (is_thread_safe_) return filter_->may_contain(hash);
  return with_filter([&](const AnyFilter& filter) { return filter.may_contain(hash); });
}

std::unique_ptr<AnyFilter> Handle::clone_filter() {
  end_bulk_insert();
  return with_filter([](const AnyFilter& filter) { return filter.clone_any(); });
}

void Handle::close(bool has_concurrent_callers) noexcept {
  const std::lock_guard close_lock(close_mutex_);
  const std::lock_guard filter_lock(filter_mutex_);
  if (std::exchange(is_closed_, true)) return;
  end_bulk_insert();
  if (is_thread_safe_ && has_concurrent_callers) {
    const std::uint64_t mapping_bytes = filter_->info().size_bytes() / kReleasedBytesDivisor;
    set_allocated_bytes(kOverheadBytes + mapping_bytes + filter_->release_memory());
  } else {
    filter_.reset();
    set_allocated_bytes(sizeof(Handle));
  }
}

}  // namespace linebloom::java
