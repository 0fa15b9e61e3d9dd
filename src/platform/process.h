// Properties of this process that limit its threads.
#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <thread>

namespace linebloom::platform {

// The whole CPUs, at least 1, that the process's cgroup (v1 or v2) and its ancestors allow, if they
// set a quota. `root` is the file system's.
std::optional<unsigned> read_cpu_quota(const std::filesystem::path& root = "/");

bool has_address_space_limit() noexcept;

// True in the child of a fork that happened after this library was loaded.
bool is_forked_child() noexcept;

// A thread that receives no asynchronous signal of the host's, nor do those that it starts. It is
// not joinable if it could not be started.
std::thread try_start_thread(const std::function<void()>& body) noexcept;

}  // namespace linebloom::platform
