# shellcheck shell=bash
# Functions shared by the cpp-* checks. Each check builds in its own directory, $build_directory.
set -euo pipefail

build_directory=$PWD/build-ci/${0##*/}
job_count=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
mkdir -p "$build_directory"
./run install

# configure_build COMPILER_FLAGS [CMAKE_ARG...]
configure_build() {
  cmake -S . -B "$build_directory" -G Ninja -DCMAKE_BUILD_TYPE=None -DCMAKE_CXX_FLAGS="$1" \
    -DLINEBLOOM_BUILD_{CLASSIC,CLI,BENCH}=OFF -DLINEBLOOM_INSTALL=OFF -DLINEBLOOM_UNITY_BUILD=ON \
    "${@:2}"
}

# configure_sanitized COMPILER_FLAGS [CMAKE_ARG...]
# Clang instruments the kernels several times faster than GCC, and its OpenMP tells ThreadSanitizer
# about barriers.
configure_sanitized() {
  ./run install clang-14 libclang-rt-14-dev libomp-14-dev
  configure_build "-O1 -g1 $1" -DCMAKE_CXX_COMPILER=clang++-14 \
    -DLINEBLOOM_TEST_OPTIMIZATION=-O0 "${@:2}"
}

build_targets() { cmake --build "$build_directory" --parallel "$job_count" --target "$@"; }

# run_ctest NAME_PATTERN [CTEST_ARG...]
run_ctest() {
  ctest --test-dir "$build_directory" --parallel "$job_count" --output-on-failure --no-tests=error \
    --label-exclude large --tests-regex "$@"
}

# The tests that pin a filter's bytes: every target against the reference, and the golden files.
build_byte_tests() { build_targets kernel_tests golden_tests; }

# run_byte_tests [EMULATOR...]
# With LINEBLOOM_TARGET set, it runs only that target's tests.
run_byte_tests() {
  local filter='-Large*'
  [[ -z ${LINEBLOOM_TARGET:-} ]] || filter="*/$LINEBLOOM_TARGET"
  "$@" "$build_directory/tests/core/kernel_tests" --gtest_brief=1 --gtest_filter="$filter"
  "$@" "$build_directory/tests/format/golden_tests" --gtest_brief=1 --gtest_filter="$filter"
}
