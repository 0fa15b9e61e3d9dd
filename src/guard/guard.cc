#include "src/guard/guard.h"

#include <algorithm>
#include <chrono>
#include <exception>
#include <string>
#include <system_error>
#include <utility>

#include "linebloom/error.h"
#include "src/filters/parts.h"
#include "src/format/reader.h"
#include "src/platform/atomic_file.h"

namespace linebloom::guard {
namespace {

using std::chrono::milliseconds;

// Effectively infinite, and cannot overflow a clock.
constexpr milliseconds kMaxDelay = std::chrono::years(10);

const GuardOptions& validate_options(KeyKind kind, const GuardOptions& options) {
  shape_for(kind, {.capacity = options.capacity, .fpr = options.fpr});
  const auto throw_range_error = [](const std::string& rule, milliseconds value) {
    throw Error(ErrorCode::kInvalidArgument,
                rule + ", got " + std::to_string(value.count()) + " ms");
  };
  if (options.rebuild_every.count() < 0) {
    throw_range_error("rebuild_every must not be negative", options.rebuild_every);
  }
  if (options.retry_after.count() <= 0)
    throw_range_error("retry_after must be positive", options.retry_after);
  return options;
}

const char* describe_current_exception() noexcept {
  try {
    throw;
  } catch (const std::exception& error) {
    if (*error.what() != '\0') return error.what();
  } catch (...) {
    // Not a std::exception.
  }
  return "the scan failed without a message";
}

}  // namespace

std::uint64_t Generation::get_id_count() const noexcept {
  return scanned_count +
         (added_count > 0 ? filters::estimate_distinct_count(added_count, filter.info().fpr) : 0);
}

Guard::Guard(KeyKind kind, const GuardOptions& options, AnyCacheGuard::Scan scan)
    : options_(validate_options(kind, options)),
      scan_(std::move(scan)),
      current_(load_initial_generation(kind)),
      rebuild_options_(make_rebuild_options()),
      hasher_(current_ ? current_->filter.hasher() : KeyHasher(kind, options.seed)) {
  if (current_) live_.publish(&current_->filter);
  try {
    thread_ = std::jthread([this](const std::stop_token& stop) { run(stop); });
  } catch (const std::system_error& error) {
    platform::throw_io_error("start the thread of", "a cache guard", error.code().value());
  }
}

std::shared_ptr<Generation> Guard::load_initial_generation(KeyKind kind) const {
  if (!scan_) throw Error(ErrorCode::kInvalidArgument, "a cache guard needs a scan function");
  std::error_code error;
  if (!std::filesystem::exists(options_.resume_from, error) && !error) return nullptr;
  auto generation = std::make_shared<Generation>(BlockFilter(
      format::load_file(options_.resume_from, {.key_kind = kind, .type = FilterType::kFixed})));
  generation->scanned_count = generation->filter.stats().estimated_count;
  platform::unlink_and_sync(options_.resume_from);
  return options_.resume_is_current ? generation : nullptr;
}

// A string's hash depends on the seed and the format, and callers may retain Hash values for the
// guard's lifetime, so a resumed string guard keeps both. An integer's hash depends on neither.
Options Guard::make_rebuild_options() const {
  Options options = {.capacity = options_.capacity, .fpr = options_.fpr, .seed = options_.seed};
  if (current_ && current_->filter.hasher().key_kind() != KeyKind::kInt) {
    options.seed = current_->filter.info().seed;
    options.format_version = current_->filter.info().format_version;
  }
  return options;
}

PendingWrite Guard::add(const Keys& ids) try {
  std::list<std::vector<Hash>> entry(1);
  const auto hashes = entry.begin();
  hashes->resize(ids.size());
  hasher_.hash_keys(ids, *hashes);
  {
    const std::lock_guard lock(writes_->mutex);
    writes_->ids.splice(writes_->ids.end(), entry);
  }
  PendingWrite write({&*hashes, [writes = writes_, hashes](const void* /*ids*/) {
                        const std::lock_guard lock(writes->mutex);
                        writes->ids.erase(hashes);
                      }});

  const std::lock_guard lock(mutex_);
  if (sealed_) {
    throw Error(ErrorCode::kInvalidArgument,
                "the cache guard was sealed and saved, so it takes no more writes");
  }
  for (Generation* generation : {current_.get(), next_.get()}) {
    if (generation == nullptr) continue;
    generation->added_count +=
        generation->filter.insert_if_absent_many(*hashes, {}, {.threads = 1});
  }
  if (needs_growth()) rebuild_condition_.notify_one();
  return write;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::shared_future<void> Guard::rebuild() try {
  const std::lock_guard lock(mutex_);
  if (!request_) request_ = Request();
  rebuild_condition_.notify_one();
  return request_->future;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

GuardStats Guard::stats() const try {
  const LiveFilter::Totals totals = live_.get_totals();
  const std::scoped_lock lock(mutex_, writes_->mutex);
  GuardStats stats = stats_;
  stats.ready = current_ != nullptr;
  stats.blocked = totals.blocked;
  stats.passed = totals.passed;
  stats.pending_writes = writes_->ids.size();
  if (stats.ready) {
    stats.id_count = current_->get_id_count();
    stats.capacity = current_->filter.info().capacity;
    stats.size_bytes = current_->filter.info().size_bytes();
  }
  return stats;
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

void Guard::seal_and_save(const std::filesystem::path& path) {
  std::unique_lock lock(mutex_);
  if (!current_) {
    throw Error(ErrorCode::kInvalidArgument,
                "the cache guard has nothing to save until its first load ends");
  }
  sealed_ = true;
  const std::shared_ptr<const Generation> generation = current_;
  lock.unlock();
  generation->filter.save(path);
}

void Guard::run(const std::stop_token& stop) {
  for (std::optional<Request> request; await_rebuild(stop, request);) {
    try {
      replace_filter(stop);
      if (request) request->promise.set_value();
    } catch (...) {
      record_failure();
      if (request) request->promise.set_exception(std::current_exception());
    }
  }
}

// Returns false once the guard is stopping. A scheduled rebuild has no request.
bool Guard::await_rebuild(const std::stop_token& stop, std::optional<Request>& request) {
  std::unique_lock lock(mutex_);
  // After a failure even an overfull filter waits, to limit the load on a failing database.
  const bool failed = !stats_.last_error.empty();
  const milliseconds delay = failed ? options_.retry_after : options_.rebuild_every;
  const auto is_rebuild_due = [&] { return request_ || (!failed && needs_growth()); };
  if (delay.count() == 0) {
    rebuild_condition_.wait(lock, stop, is_rebuild_due);
  } else {
    rebuild_condition_.wait_for(lock, stop, std::min(delay, kMaxDelay), is_rebuild_due);
  }
  request = std::exchange(request_, std::nullopt);
  return !stop.stop_requested();
}

// A scan that outgrows its filter is repeated with a larger one, so the rate holds without a
// buffer of all IDs.
void Guard::replace_filter(const std::stop_token& stop) try {
  std::unique_lock lock(mutex_);
  std::shared_ptr<Generation> generation = current_;
  do {
    const std::uint64_t id_count = generation ? generation->get_id_count() : 0;
    lock.unlock();
    generation = begin_generation(id_count, stop);
    scan_(AnyCacheGuard::Loader(*generation));
    if (stop.stop_requested()) {
      throw Error(ErrorCode::kInvalidArgument, "the cache guard was destroyed during its scan");
    }
    lock.lock();
  } while (generation->is_overfull());

  const std::shared_ptr<Generation> old = std::exchange(current_, std::move(next_));
  live_.publish(&current_->filter);
  stats_.last_error.clear();
  ++stats_.rebuilds;
  lock.unlock();
  live_.wait_for_readers();
} catch (const std::bad_alloc&) {
  detail::throw_out_of_memory();
}

std::shared_ptr<Generation> Guard::begin_generation(std::uint64_t id_count,
                                                    const std::stop_token& stop) {
  // A growth factor of 1.5 amortizes the rebuilds.
  Options options = rebuild_options_;
  options.capacity = std::max(options.capacity, id_count + id_count / 2);
  auto generation = std::make_shared<Generation>(BlockFilter(hasher_.key_kind(), options));
  generation->stop = stop;

  const std::scoped_lock lock(mutex_, writes_->mutex);
  for (const std::vector<Hash>& ids : writes_->ids)
    AnyCacheGuard::Loader(*generation).add_many(ids);
  next_ = generation;
  return generation;
}

// Must be called from an exception handler.
void Guard::record_failure() noexcept {
  const std::lock_guard lock(mutex_);
  next_.reset();
  ++stats_.failed_rebuilds;
  try {
    stats_.last_error = describe_current_exception();
  } catch (const std::bad_alloc&) {
    stats_.last_error = "out of memory";  // short enough to need no allocation
  }
}

}  // namespace linebloom::guard
