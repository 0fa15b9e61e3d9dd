// The options and help of every command. The only file that includes CLI11, which is slow to
// compile.
#include <CLI/CLI.hpp>
#include <sstream>
#include <stdexcept>
#include <string>

#include "commands.h"
#include "linebloom/target.h"
#include "progress_bar.h"
#include "standard_output.h"
#include "text_conversion.h"

namespace linebloom::cli {
namespace {

// Adds an option that stores parse(text) in `target`. `expected` describes the valid values.
template <class Target, class Parse>
CLI::Option* add_parsed_option(CLI::App& command, const std::string& name, Target& target,
                               Parse parse, const std::string& expected, const std::string& help) {
  const auto store_value = [=, &target](const std::string& text) {
    const auto value = parse(text);
    if (!value)
      throw std::runtime_error(name + " must be " + expected + ", got " + quote_text(text));
    target = *value;
  };
  return command.add_option_function<std::string>(name, store_value, help);
}

template <class Target>
CLI::Option* add_count_option(CLI::App& command, const std::string& name, Target& target,
                              const std::string& help) {
  return add_parsed_option(command, name, target, parse_count,
                           "a positive integer, such as 5000, 10M or 1e9", help)
      ->type_name("N");
}

template <class Target>
CLI::Option* add_fpr_option(CLI::App& command, Target& target, const std::string& help,
                            double default_fpr) {
  return add_parsed_option(command, "--fpr", target, parse_rate,
                           "a rate such as 0.01, 1e-4 or 0.1%",
                           help + " (default " + format_exact(default_fpr) + ")")
      ->type_name("P");
}

template <class Target>
void add_key_kind_option(CLI::App& command, Target& target) {
  add_parsed_option(command, "--keys", target, parse_key_kind_option,
                    "text, int, uuid, time, decimal or int128, or several joined by commas",
                    "Key type: text (default), int, uuid, time, decimal or int128; for several "
                    "columns, one each, joined by commas")
      ->type_name("TYPE");
}

std::optional<RecordFormat> parse_record_format(std::string_view text) {
  if (text == "lines") return RecordFormat::kLines;
  if (text == "csv") return RecordFormat::kCsv;
  if (text == "tsv") return RecordFormat::kTsv;
  if (text == "jsonl") return RecordFormat::kJsonLines;
  return std::nullopt;
}

std::optional<char> parse_delimiter(std::string_view text) {
  if (text == "\\t") return '\t';
  if (text.size() != 1 || text.find_first_of("\"\r\n") == 0) return std::nullopt;
  return text.front();
}

void add_input_options(CLI::App& command, std::vector<std::string>& paths, InputFormat& format) {
  command
      .add_option("KEYS", paths,
                  "Files with one key per line, plain or compressed; - or none for standard input")
      ->type_name("");
  add_parsed_option(command, "--format", format.record_format, parse_record_format,
                    "lines, csv, tsv or jsonl", "Record format (default lines)")
      ->type_name("lines|csv|tsv|jsonl");
  command
      .add_option("--column", format.columns, "A key field; repeatable (default: the whole record)")
      ->allow_extra_args(false)
      ->type_name("NAME|NUMBER");
  add_parsed_option(command, "--delimiter", format.delimiter, parse_delimiter,
                    "one byte other than a quote or a line ending",
                    "Field separator (default: comma for csv, tab for tsv, blanks for lines)")
      ->type_name("CHAR");
  command.add_flag("--header", format.has_header,
                   "The first record is a header (implied by a column name)");
  command.add_option("--encoding", format.encoding, "Convert from this encoding, such as UTF-16")
      ->type_name("NAME");
  command.add_flag_callback("--progress", ProgressBar::enable_logging,
                            "Log the rate and the time left to standard error");
}

void add_filter_argument(CLI::App& command, std::string& path) {
  command.add_option("FILTER", path, "Filter file")->required()->type_name("");
}

void add_output_option(CLI::App& command, std::string& path) {
  command.add_option("-o,--output", path, "Filter file to write")->required()->type_name("FILE");
}

void define_build_command(CLI::App& app, BuildRequest& request) {
  CLI::App& command = *app.add_subcommand("build", "Build a filter from keys");
  add_input_options(command, request.input_paths, request.input_format);
  add_output_option(command, request.output_path);
  add_fpr_option(command, request.fpr, "False-positive rate", request.fpr);
  add_count_option(command, "--capacity", request.capacity,
                   "Number of distinct keys (default: counted from the input)");
  add_key_kind_option(command, request.key_kind);
  command.add_flag("--grow", request.is_growing,
                   "Build a growing filter, so `add` never overfills it");
  add_parsed_option(command, "--seed", request.seed, parse_number<std::uint64_t>,
                    "an integer from 0 to 2^64 - 1", "Hash seed, stored in the file (default 0)")
      ->type_name("S");
  command
      .add_option("--like", request.template_path,
                  "Copy this filter's settings and format, so that the two can be merged")
      ->type_name("FILTER")
      ->excludes("--fpr", "--capacity", "--keys", "--grow", "--seed");
  command.footer(R"(Examples:
  linebloom build urls.txt -o urls.lbf
  seq 1000 | linebloom build -o ids.lbf --keys int --capacity 10M --fpr 1e-4)");
  command.callback([&] { run_build(request); });
}

void define_add_command(CLI::App& app, AddRequest& request) {
  CLI::App& command = *app.add_subcommand("add", "Add keys to a filter");
  add_filter_argument(command, request.filter_path);
  add_input_options(command, request.input_paths, request.input_format);
  command.footer(R"(Keys that would overfill the filter are rejected, and the file is unchanged.
Reserve capacity with `build --capacity` or `build --grow`. Several adds may run concurrently.

Example:
  linebloom add urls.lbf today.txt)");
  command.callback([&] { run_add(request); });
}

void define_query_command(CLI::App& app, QueryRequest& request, int& exit_status) {
  CLI::App& command = *app.add_subcommand("query", "Print the lines that may be in a filter");
  add_filter_argument(command, request.filter_path);
  add_input_options(command, request.input_paths, request.input_format);
  command.add_flag("-v,--absent", request.select_absent,
                   "Select the lines that are certainly not in it");
  command.add_flag("-c,--count", request.count_only, "Print only the number of selected lines");
  command.footer(R"(Exit status: 0 if a line was selected, 1 if none was, 2 on an error.

Examples:
  linebloom query urls.lbf candidates.txt
  tail -f visits.log | linebloom query urls.lbf --absent)");
  command.callback([&] { exit_status = run_query(request) ? kExitSuccess : kExitNoMatch; });
}

void define_dedup_command(CLI::App& app, DedupRequest& request) {
  CLI::App& command = *app.add_subcommand("dedup", "Print the first occurrence of each line");
  add_input_options(command, request.input_paths, request.input_format);
  CLI::Option* approximate = command.add_flag(
      "--approximate", request.is_approximate,
      "Stream in one pass, for unbounded input; may drop 1 in 1000 unique lines (see --fpr)");
  add_fpr_option(command, request.fpr, "Maximum fraction of unique lines to drop", kDefaultDedupFpr)
      ->needs(approximate);
  add_count_option(command, "--window", request.window_size,
                   "Remember at least the last N lines, in fixed memory (default: all lines)")
      ->needs(approximate);
  CLI::Option* state = command
                           .add_option("--state", request.state_path,
                                       "Resume from this file, and keep it up to date")
                           ->type_name("FILE")
                           ->needs(approximate);
  const auto parse_seconds = [](std::string_view text) {
    const std::optional<double> seconds = parse_number<double>(text);
    return seconds >= 0.0 ? std::optional(std::chrono::duration<double>(*seconds)) : std::nullopt;
  };
  add_parsed_option(command, "--save-every", request.save_interval, parse_seconds,
                    "a number of seconds",
                    "Interval between saves of the state (default " +
                        format_exact(request.save_interval.count()) + ")")
      ->type_name("SECONDS")
      ->needs(state);
  command.footer(R"(Without --approximate the result is exact: no unique line is ever dropped.
Lines keep their order. Empty lines are omitted. A large input needs disk space in $TMPDIR.

Examples:
  linebloom dedup urls.txt > unique.txt
  tail -f events.log | linebloom dedup --approximate --window 10M --state seen.lbf)");
  command.callback(
      [&] { (request.is_approximate ? run_approximate_dedup : run_exact_dedup)(request); });
}

void add_combine_options(CLI::App& command, CombineRequest& request) {
  command.add_option("FILTERS", request.input_paths, "Filter files")->required()->type_name("");
  add_output_option(command, request.output_path);
}

void define_merge_command(CLI::App& app, CombineRequest& request) {
  CLI::App& command = *app.add_subcommand("merge", "Write the union of several filters");
  add_combine_options(command, request);
  command.footer(
      R"(Build the inputs with the same options, and a --capacity that holds all their keys.

Example:
  linebloom build monday.txt -o monday.lbf --capacity 10M
  linebloom build tuesday.txt -o tuesday.lbf --capacity 10M
  linebloom merge monday.lbf tuesday.lbf -o week.lbf)");
  command.callback([&] { run_merge(request); });
}

void define_intersect_command(CLI::App& app, CombineRequest& request) {
  CLI::App& command = *app.add_subcommand("intersect", "Write the intersection of several filters");
  add_combine_options(command, request);
  command.footer(R"(Build the inputs with the same options, including --capacity.

Example:
  linebloom intersect monday.lbf tuesday.lbf -o both.lbf)");
  command.callback([&] { run_intersect(request); });
}

void define_fold_command(CLI::App& app, FoldRequest& request) {
  CLI::App& command = *app.add_subcommand("fold", "Shrink a filter that has spare capacity");
  add_filter_argument(command, request.filter_path);
  add_output_option(command, request.output_path);
  add_count_option(command, "--factor", request.factor,
                   "Size divisor (default: the largest power of two that keeps the rate)");
  command.footer("Example:\n  linebloom fold week.lbf -o small.lbf");
  command.callback([&] { run_fold(request); });
}

void define_info_command(CLI::App& app, InfoRequest& request) {
  CLI::App& command = *app.add_subcommand("info", "Verify a filter file and describe it");
  add_filter_argument(command, request.filter_path);
  command.add_flag("--json", request.is_json, "Print a JSON object");
  command.footer("Example:\n  linebloom info urls.lbf --json");
  command.callback([&] { run_info(request); });
}

void define_size_command(CLI::App& app, SizeRequest& request) {
  CLI::App& command = *app.add_subcommand("size", "Compute the size of a filter");
  add_count_option(command, "--capacity", request.options.capacity, "Number of distinct keys")
      ->required();
  add_fpr_option(command, request.options.fpr, "False-positive rate", request.options.fpr);
  add_key_kind_option(command, request.key_kind);
  command.add_flag("--json", request.is_json, "Print a JSON object");
  command.footer("Example:\n  linebloom size --capacity 1e9 --fpr 0.001");
  command.callback([&] { run_size(request); });
}

}  // namespace

int run_command_line(int argc, const char* const* argv) {
  CLI::App app("Bloom filters as files. Input has one key per line.", "linebloom");
  app.set_version_flag("--version", [] {
    return "linebloom " + std::string(version()) + " (" + std::string(simd_target()) + ")";
  });
  app.require_subcommand(0, 1);

  int exit_status = kExitSuccess;
  BuildRequest build_request;
  AddRequest add_request;
  QueryRequest query_request;
  DedupRequest dedup_request;
  CombineRequest combine_request;
  FoldRequest fold_request;
  InfoRequest info_request;
  SizeRequest size_request;
  define_build_command(app, build_request);
  define_add_command(app, add_request);
  define_query_command(app, query_request, exit_status);
  define_dedup_command(app, dedup_request);
  define_merge_command(app, combine_request);
  define_intersect_command(app, combine_request);
  define_fold_command(app, fold_request);
  define_info_command(app, info_request);
  define_size_command(app, size_request);
  app.footer(R"(Examples:
  linebloom build urls.txt -o urls.lbf
  linebloom query urls.lbf candidates.txt
  linebloom dedup urls.txt > unique.txt

`linebloom COMMAND --help` gives a command's options.)");

  try {
    app.parse(argc, argv);
    // Checked here, or CLI11 would report a misspelt command as a missing one.
    if (app.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    StandardOutput().print(text.str());
  } catch (const CLI::ParseError& error) {
    const auto commands = app.get_subcommands();
    const std::string command = commands.empty() ? "" : commands.front()->get_name() + " ";
    throw std::runtime_error(error.what() + ("; see `linebloom " + command + "--help`"));
  }
  return exit_status;
}

}  // namespace linebloom::cli
