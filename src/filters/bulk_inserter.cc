#include "linebloom/bulk_inserter.h"

#include <utility>

#include "src/filters/inserter_group.h"
#include "src/platform/throw_error.h"

namespace linebloom {
namespace filters {

void InserterGroup::flush_inserters() noexcept {
  const std::lock_guard lock(mutex);
  for (InserterState* inserter : inserters) inserter->flush();
}

InserterState::InserterState(std::shared_ptr<InserterGroup> group, const detail::BlockView& view,
                             const BulkOptions& options)
    : group_(std::move(group)), options_(options) {
  if (group_->locks) buffer_.emplace(view, *group_->locks, options);
  const std::lock_guard lock(group_->mutex);
  group_->inserters.push_back(this);
}

InserterState::~InserterState() {
  flush();
  const std::lock_guard lock(group_->mutex);
  std::erase(group_->inserters, this);
}

const KeyHasher& InserterState::get_hasher() const {
  if (group_->filter == nullptr)
    throw_invalid_argument("the filter of this bulk inserter was destroyed");
  return group_->filter->hasher();
}

void InserterState::insert_keys(const Keys& keys) {
  const KeyHasher& hasher = get_hasher();
  if (!buffer_) {
    // The other types depend on the order of their keys, so they are not buffered.
    const std::lock_guard lock(group_->mutex);
    return group_->filter->insert_many(keys, options_);
  }
  hasher.require_key_kind(keys);
  const std::lock_guard lock(mutex_);
  buffer_->insert_keys(hasher, keys);
  publish_pending();
}

void InserterState::flush() noexcept {
  const std::lock_guard lock(mutex_);
  if (!buffer_ || group_->filter == nullptr) return;
  buffer_->flush();
  publish_pending();
}

std::size_t InserterState::size_bytes() noexcept {
  const std::lock_guard lock(mutex_);
  return buffer_ ? buffer_->size_bytes() : 0;
}

void InserterState::publish_pending() noexcept {
  if (is_pending_ != buffer_->is_empty()) return;
  is_pending_ = !is_pending_;
  *group_->probe_mode += is_pending_ ? detail::kPendingInserter : -detail::kPendingInserter;
}

}  // namespace filters

BulkInserter::BulkInserter(std::unique_ptr<filters::InserterState> state) noexcept
    : state_(std::move(state)) {}
BulkInserter::BulkInserter(BulkInserter&& other) noexcept = default;
BulkInserter& BulkInserter::operator=(BulkInserter&& other) noexcept = default;
BulkInserter::~BulkInserter() = default;

void BulkInserter::insert_many(const Keys& keys) { state_->insert_keys(keys); }
const KeyHasher& BulkInserter::hasher() const { return state_->get_hasher(); }
void BulkInserter::flush() noexcept { state_->flush(); }
std::size_t BulkInserter::size_bytes() const noexcept { return state_->size_bytes(); }

BulkInserter AnyFilter::create_bulk_inserter(const BulkOptions& options) try {
  static std::mutex creation_mutex;
  const std::lock_guard lock(creation_mutex);
  if (!inserter_group_) {
    auto group = std::make_shared<filters::InserterGroup>();
    if (info_.type == FilterType::kFixed) group->locks = get_write_locks();
    inserter_group_ = std::move(group);
    attach_inserters();
  }
  // Only a fixed filter is buffered. Another thread's inserter may be changing any other's parts.
  const detail::BlockView view =
      inserter_group_->locks ? get_parts()[0].blocks.view() : detail::BlockView{};
  return BulkInserter(std::make_unique<filters::InserterState>(inserter_group_, view, options));
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::shared_ptr<blocks::StripeLocks> AnyFilter::get_write_locks() const {
  return std::make_shared<blocks::StripeLocks>(info_.block_count);
}

void AnyFilter::flush_pending_inserters() const noexcept { inserter_group_->flush_inserters(); }

void AnyFilter::attach_inserters() noexcept {
  if (!inserter_group_) return;
  inserter_group_->filter = this;
  inserter_group_->probe_mode = &probe_mode_;
}

void AnyFilter::detach_inserters() noexcept {
  if (const auto group = std::exchange(inserter_group_, nullptr)) group->filter = nullptr;
}

}  // namespace linebloom
