#!/usr/bin/env bash
# Usage: wrong_key_type_test.sh COMPILER INCLUDE_DIRECTORY
# Each call with a wrong key type must give one short error that names the cause.
set -euo pipefail
calls=(
  'ints.insert(1.5)'
  'ints.may_contain("ant")'
  'strings.insert_if_absent(7)'
  'ints.insert_many(std::vector<float>())'
  'strings.may_contain_many(std::vector<int>(), {})'
  'ints.insert_if_absent_many(std::list<std::string>(), {})'
  'strings.create_bulk_inserter().insert_many(std::list<int>())'
)
source_code="#include <linebloom/keyed.h>
#include <list>
void call(linebloom::IntFilter& ints, linebloom::StringFilter& strings) {
$(printf '%s;\n' "${calls[@]}")
}"
flags=(-std=c++20 -fsyntax-only -I "$2")
output=$(LC_ALL=C "$1" "${flags[@]}" -x c++ - <<<"$source_code" 2>&1) || true
echo "$output"
# Clang also lists the other overloads.
max_lines_per_call=8
if [[ $("$1" --version) == *clang* ]]; then max_lines_per_call=32; fi
(($(grep -c 'error:' <<<"$output") == ${#calls[@]}))
(($(grep -c '// wrong key type' <<<"$output") == ${#calls[@]}))
(($(wc -l <<<"$output") <= max_lines_per_call * ${#calls[@]}))
