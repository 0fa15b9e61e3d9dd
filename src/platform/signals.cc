#include "src/platform/signals.h"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace linebloom::platform {
namespace {

// Atomic, because the handler may run on any thread.
std::atomic<int> deferred_signal = 0;
static_assert(decltype(deferred_signal)::is_always_lock_free);

void record_signal(int signal) { deferred_signal = signal; }

}  // namespace

void ignore_write_signals() noexcept {
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
}

void defer_termination_signals() noexcept {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    ::sigaction(signal, nullptr, &action);
    if (action.sa_handler == SIG_IGN) continue;  // as under nohup
    action.sa_handler = record_signal;
    action.sa_flags = static_cast<int>(SA_RESETHAND | SA_RESTART);
    ::sigaction(signal, &action, nullptr);
  }
}

bool is_termination_requested() noexcept { return deferred_signal != 0; }

void raise_deferred_signal() noexcept {
  if (is_termination_requested()) std::raise(deferred_signal);
}

}  // namespace linebloom::platform
