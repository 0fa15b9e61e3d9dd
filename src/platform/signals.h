// Signal dispositions. They are process-wide, so only executables may change them.
#pragma once

namespace linebloom::platform {

// Ignores SIGPIPE and SIGXFSZ, so that write() fails with EPIPE or EFBIG instead.
void ignore_write_signals() noexcept;

// Records SIGINT, SIGTERM and SIGHUP instead of terminating. A second delivery of the same signal
// terminates the process immediately.
void defer_termination_signals() noexcept;

bool is_termination_requested() noexcept;

// Terminates the process with the deferred signal, if any, so that its parent sees that signal.
void raise_deferred_signal() noexcept;

}  // namespace linebloom::platform
