#include "redis.h"

#include <arpa/inet.h>
#include <netinet/in.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <system_error>
#include <thread>

namespace {

constexpr const char* kLoopback = "127.0.0.1";

int find_free_port() {
  sockaddr_in address = {};
  address.sin_family = AF_INET;
  address.sin_addr.s_addr = htonl(INADDR_LOOPBACK);
  socklen_t size = sizeof(address);
  auto* generic_address = reinterpret_cast<sockaddr*>(&address);
  const int probe_socket = socket(AF_INET, SOCK_STREAM, 0);
  if (probe_socket < 0 || bind(probe_socket, generic_address, size) != 0 ||
      getsockname(probe_socket, generic_address, &size) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot find a free port");
  }
  close(probe_socket);
  return ntohs(address.sin_port);
}

std::string read_file(const std::filesystem::path& path) {
  std::ifstream file(path);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

RedisServer::RedisServer(const std::filesystem::path& directory) : port_(find_free_port()) {
  const std::string port = std::to_string(port_);
  const std::string log_name = "redis-" + port + ".log";
  process_id_ = fork();
  if (process_id_ < 0)
    throw std::system_error(errno, std::generic_category(), "cannot start Redis");
  if (process_id_ == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    execlp("redis-server", "redis-server", "--bind", kLoopback, "--port", port.c_str(), "--save",
           "", "--dir", directory.c_str(), "--logfile", log_name.c_str(), nullptr);
    std::perror("redis-server");
    _exit(1);
  }
  // The log, unlike an open port, proves that the server is our own.
  while (read_file(directory / log_name).find("Ready to accept connections") == std::string::npos) {
    if (waitpid(process_id_, nullptr, WNOHANG) != 0) {
      throw std::runtime_error("redis-server did not start\n" + read_file(directory / log_name));
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
}

RedisServer::~RedisServer() {
  kill(process_id_, SIGTERM);
  waitpid(process_id_, nullptr, 0);
}

Cache::Cache(const RedisServer& server)
    : context_(redisConnect(kLoopback, server.port()), redisFree) {
  if (!context_) throw std::bad_alloc();
  if (context_->err != 0) throw std::runtime_error(std::string("Redis: ") + context_->errstr);
}

std::optional<std::string> Cache::get(std::int64_t id) {
  return parse_reply(redisCommand(context_.get(), "GET user:%lld", static_cast<long long>(id)));
}

void Cache::set(std::int64_t id, const std::string& value) {
  parse_reply(redisCommand(context_.get(), "SET user:%lld %b", static_cast<long long>(id),
                           value.data(), value.size()));
}

void Cache::clear() { parse_reply(redisCommand(context_.get(), "FLUSHDB")); }

std::optional<std::string> Cache::parse_reply(void* reply) const {
  const std::unique_ptr<redisReply, decltype(&freeReplyObject)> owned(
      static_cast<redisReply*>(reply), freeReplyObject);
  if (!owned) throw std::runtime_error(std::string("Redis: ") + context_->errstr);
  if (owned->type == REDIS_REPLY_NIL) return std::nullopt;
  std::string text(owned->str, owned->len);
  if (owned->type == REDIS_REPLY_ERROR) throw std::runtime_error("Redis: " + text);
  return text;
}
