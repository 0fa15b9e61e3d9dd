#include <iostream>

#include "tests/format/golden.h"

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: write_golden OUTPUT_DIRECTORY\n";
    return 2;
  }
  using namespace linebloom::test;
  for (const auto& [name, bytes] : make_golden_files(linebloom::kFormatVersion)) {
    write_file(get_golden_path(argv[1], linebloom::kFormatVersion, name), bytes);
  }
}
