#include "linebloom/cache_guard.h"

#include <span>

#include "linebloom/error.h"
#include "src/guard/guard.h"

namespace linebloom {

const KeyHasher& AnyCacheGuard::Loader::hasher() const noexcept {
  return generation_->filter.hasher();
}

void AnyCacheGuard::Loader::add(Hash id) const noexcept {
  generation_->filter.insert(id);
  ++generation_->scanned_count;
}

// One thread, since the service needs the others.
void AnyCacheGuard::Loader::add_many(const Keys& ids) const {
  generation_->filter.insert_many(ids, {.threads = 1});
  generation_->scanned_count += ids.size();
}

bool AnyCacheGuard::Loader::cancelled() const noexcept {
  return generation_->stop.stop_requested();
}

AnyCacheGuard::AnyCacheGuard(KeyKind kind, const GuardOptions& options, Scan scan) try
    : guard_(std::make_unique<guard::Guard>(kind, options, std::move(scan))),
      hasher_(guard_->hasher()) {
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

AnyCacheGuard::~AnyCacheGuard() = default;

bool AnyCacheGuard::may_exist(Hash id) const noexcept { return guard_->live().may_contain(id); }

std::size_t AnyCacheGuard::may_exist_many(const Keys& ids, const Answers& out,
                                          const BulkOptions& options) const {
  hasher_.require_key_kind(ids);
  return guard_->live().may_contain_many(ids, out, options);
}

PendingWrite AnyCacheGuard::add(Hash id) { return guard_->add(std::span<const Hash>(&id, 1)); }

PendingWrite AnyCacheGuard::add_many(const Keys& ids) { return guard_->add(ids); }

std::shared_future<void> AnyCacheGuard::first_load() const { return guard_->first_load(); }

std::shared_future<void> AnyCacheGuard::rebuild() { return guard_->rebuild(); }

GuardStats AnyCacheGuard::stats() const { return guard_->stats(); }

void AnyCacheGuard::seal_and_save(const std::filesystem::path& path) {
  guard_->seal_and_save(path);
}

}  // namespace linebloom
