add_library(linebloom_redis MODULE arguments.cc chunk.cc command.cc filter_clock.cc
  filter_commands.cc filter_type.cc filter_value.cc guard_commands.cc guard_type.cc memory.cc
  module.cc module_api.cc shared_guard.cc transfer_commands.cc)
target_include_directories(linebloom_redis PRIVATE ${PROJECT_SOURCE_DIR})
# Always the static library: the allocator hook is not exported, and must not affect other modules.
target_link_libraries(linebloom_redis PRIVATE linebloom_internal)
set_target_properties(linebloom_redis PROPERTIES
  PREFIX ""
  CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_options(linebloom_redis PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

if(LINEBLOOM_INSTALL)
  install(TARGETS linebloom_redis LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
endif()

if(LINEBLOOM_BUILD_FUZZERS)
  add_executable(fuzz_redis ${PROJECT_SOURCE_DIR}/tests/redis/fuzz_redis.cc
    arguments.cc chunk.cc filter_clock.cc filter_value.cc memory.cc)
  target_include_directories(fuzz_redis PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(fuzz_redis PRIVATE linebloom_internal)
  target_link_options(fuzz_redis PRIVATE -fsanitize=fuzzer)
  set_target_properties(fuzz_redis PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fuzz)
endif()
