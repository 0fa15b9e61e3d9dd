// Lets bulk calls run on the caller's threads, so that linebloom starts none.
#pragma once

#include <functional>

#include "linebloom/detail/export.h"

namespace linebloom {

// An adapter to a thread pool. Any thread may call its members.
//
// The calling thread of a bulk call does the work too, and waits only for tasks that have begun. So
// the pool may be busy, may run a task late or never, and may itself be making the bulk call.
class LINEBLOOM_API Executor {
 public:
  virtual ~Executor() = default;

  // The number of threads that one call may use, including the calling thread.
  virtual unsigned get_thread_count() const = 0;

  // Schedules `task`, which does not throw, and is safe to run after its bulk call has returned. If
  // submit() throws, the call continues on fewer threads.
  virtual void submit(std::function<void()> task) = 0;
};

}  // namespace linebloom
