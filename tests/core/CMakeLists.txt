# kernel_tests is small enough to run under an emulator.
linebloom_add_test(kernel_tests SOURCES kernel_test.cc string_layout_test.cc typed_keys_test.cc inline_probe_native.cc)
target_include_directories(kernel_tests PRIVATE ${XXHASH_INCLUDE_DIR})
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  set_source_files_properties(inline_probe_native.cc PROPERTIES COMPILE_OPTIONS -mavx2)
endif()
linebloom_add_test(core_tests
  SOURCES bulk_inserter_test.cc inline_probe_native.cc threads_test.cc
          bulk_test.cc concurrent_test.cc keys_test.cc rate_test.cc set_operations_test.cc
          sizing_test.cc system_test.cc
  LIBRARIES OpenMP::OpenMP_CXX)
linebloom_add_test(out_of_memory_tests SOURCES out_of_memory_test.cc)
linebloom_add_test(engine_tests
  SOURCES allocation_counter.cc key_range_test.cc memory_resource_test.cc selection_test.cc)
target_link_options(engine_tests PRIVATE LINKER:--wrap=_Znwm)
# Clang before 16 cannot instantiate libstdc++'s views.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang OR CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 16)
  target_compile_definitions(engine_tests PRIVATE LINEBLOOM_TEST_STANDARD_VIEWS)
endif()
add_test(NAME KeyRanges.WrongKeyTypeGivesAShortError COMMAND
  ${CMAKE_CURRENT_SOURCE_DIR}/wrong_key_type_test.sh ${CMAKE_CXX_COMPILER} ${PROJECT_SOURCE_DIR}/include)
