// The tool's commands and their parameters. They report failure by throwing.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "input_format.h"
#include "linebloom/sizing.h"

namespace linebloom::cli {

// Exit statuses, the same as grep's.
inline constexpr int kExitSuccess = 0;
inline constexpr int kExitNoMatch = 1;
inline constexpr int kExitFailure = 2;

struct BuildRequest {
  std::vector<std::string> input_paths;
  InputFormat input_format;
  std::string output_path;
  std::optional<std::string> template_path;  // a filter that supplies all the settings below
  std::optional<KeyKind> key_kind;           // if unset, text in every column
  std::optional<std::uint64_t> capacity;     // if unset, the input's distinct key count
  double fpr = Options{}.fpr;
  std::uint64_t seed = 0;
  bool is_growing = false;
};
void run_build(const BuildRequest& request);

struct AddRequest {
  std::string filter_path;
  std::vector<std::string> input_paths;
  InputFormat input_format;
};
void run_add(const AddRequest& request);

struct CombineRequest {
  std::vector<std::string> input_paths;
  std::string output_path;
};
void run_merge(const CombineRequest& request);
void run_intersect(const CombineRequest& request);

struct FoldRequest {
  std::string filter_path;
  std::string output_path;
  std::uint64_t factor = 0;  // 0 selects the largest power of two that keeps the rate
};
void run_fold(const FoldRequest& request);

struct QueryRequest {
  std::string filter_path;
  std::vector<std::string> input_paths;
  InputFormat input_format;
  bool select_absent = false;
  bool count_only = false;
};
// Returns whether any line was selected.
bool run_query(const QueryRequest& request);

inline constexpr double kDefaultDedupFpr = 0.001;
struct DedupRequest {
  std::vector<std::string> input_paths;
  InputFormat input_format;
  bool is_approximate = false;
  // If unset, `fpr` and `window_size` come from the state file, when it exists.
  std::optional<double> fpr;
  std::optional<std::uint64_t> window_size;
  std::optional<std::string> state_path;
  std::chrono::duration<double> save_interval = std::chrono::seconds(10);
};
void run_exact_dedup(const DedupRequest& request);
void run_approximate_dedup(const DedupRequest& request);

struct InfoRequest {
  std::string filter_path;
  bool is_json = false;
};
void run_info(const InfoRequest& request);

struct SizeRequest {
  KeyKind key_kind = KeyKind::kString;
  Options options;
  bool is_json = false;
};
void run_size(const SizeRequest& request);

// Parses the command line, runs its command and returns the exit status.
int run_command_line(int argc, const char* const* argv);

}  // namespace linebloom::cli
