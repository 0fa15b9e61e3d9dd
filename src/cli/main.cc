#include <cstdio>
#include <exception>
#include <new>

#include "commands.h"
#include "src/platform/signals.h"
#include "standard_output.h"

int main(int argc, char** argv) {
  namespace cli = linebloom::cli;
  // A closed pipe and a file size limit become failed writes, which unwind like any other error.
  linebloom::platform::ignore_write_signals();
  try {
    return cli::run_command_line(argc, argv);
  } catch (const cli::BrokenPipeError&) {
    return cli::kExitSuccess;
  } catch (const std::bad_alloc&) {
    std::fputs("linebloom: out of memory\n", stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "linebloom: %s\n", error.what());
  }
  return cli::kExitFailure;
}
