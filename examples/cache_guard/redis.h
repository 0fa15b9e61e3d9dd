// A private redis-server on loopback, and connections to it.
#pragma once

#include <hiredis/hiredis.h>
#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

class RedisServer {
 public:
  // Returns once the server accepts connections. It writes its log to `directory`.
  explicit RedisServer(const std::filesystem::path& directory);
  RedisServer(const RedisServer&) = delete;
  RedisServer& operator=(const RedisServer&) = delete;
  ~RedisServer();

  int port() const { return port_; }

 private:
  int port_;
  pid_t process_id_;
};

// Not thread-safe: use one per thread.
class Cache {
 public:
  explicit Cache(const RedisServer& server);

  std::optional<std::string> get(std::int64_t id);
  void set(std::int64_t id, const std::string& value);
  void clear();

 private:
  std::optional<std::string> parse_reply(void* reply) const;

  std::unique_ptr<redisContext, decltype(&redisFree)> context_;
};
