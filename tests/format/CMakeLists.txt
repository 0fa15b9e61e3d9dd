linebloom_add_test(format_tests SOURCES round_trip_test.cc malformed_test.cc save_test.cc
                   shard_test.cc)
target_include_directories(format_tests PRIVATE ${XXHASH_INCLUDE_DIR})

# Small, so that it also runs under emulation.
linebloom_add_test(golden_tests SOURCES golden_test.cc format1_test.cc)
target_include_directories(golden_tests PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(golden_tests PRIVATE GOLDEN_DIR="${CMAKE_CURRENT_SOURCE_DIR}/golden")

add_executable(write_golden EXCLUDE_FROM_ALL write_golden.cc)
target_include_directories(write_golden PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(write_golden PRIVATE linebloom::linebloom)
add_custom_target(update_golden COMMAND write_golden ${CMAKE_CURRENT_SOURCE_DIR}/golden)
