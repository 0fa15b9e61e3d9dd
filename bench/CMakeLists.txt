set(LINEBLOOM_PEERS_DIR "" CACHE PATH "Where bench/fetch_peers put the peers; empty for none")

if(NOT LINEBLOOM_BUILD_CLASSIC)
  message(FATAL_ERROR "The bench times the classic filter. Turn LINEBLOOM_BUILD_CLASSIC on, or "
                      "LINEBLOOM_BUILD_BENCH off.")
endif()
find_package(benchmark CONFIG QUIET)
find_package(CLI11 CONFIG QUIET)
linebloom_require(
  benchmark_FOUND "Google Benchmark for the bench" libbenchmark-dev
  CLI11_FOUND "CLI11 for the bench" libcli11-dev)

add_executable(linebloom_bench api_fixtures.cc baselines.cc engine_fixtures.cc
  filter_fixture.cc filter_types.cc floor.cc
  keys.cc main.cc report.cc results.cc runner.cc stream_fixture.cc suites.cc peers/peer.cc
  peers/tuning.cc)
target_include_directories(linebloom_bench PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(linebloom_bench PRIVATE linebloom_internal linebloom::classic
  benchmark::benchmark CLI11::CLI11 Threads::Threads)

add_subdirectory(c_api)
add_subdirectory(files)
if(LINEBLOOM_PEERS_DIR)
  add_subdirectory(peers)
endif()
if(LINEBLOOM_BUILD_TESTS)
  include(smoke_tests.cmake)
endif()
