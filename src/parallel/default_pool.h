// The one pool of the process, for calls that have no Executor. This is the only OpenMP code.
#pragma once

#include <functional>

namespace linebloom::parallel {

// False without OpenMP, inside the caller's own parallel region, and in a forked child.
bool can_use_default_pool() noexcept;

// OpenMP's thread count for the calling thread, within the CPU quota.
unsigned get_default_thread_count() noexcept;

// Runs `task` on up to `worker_count` workers, possibly none, and does not wait for them.
void submit_to_default_pool(unsigned worker_count, const std::function<void()>& task);

}  // namespace linebloom::parallel
