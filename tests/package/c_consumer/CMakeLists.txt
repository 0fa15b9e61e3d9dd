# A downstream project that uses only the C API.
cmake_minimum_required(VERSION 3.22)
project(c_consumer LANGUAGES C CXX)

if(PARENT_HIGHWAY_ROOT)
  add_library(hwy INTERFACE)
  target_include_directories(hwy INTERFACE ${PARENT_HIGHWAY_ROOT})
endif()
if(LINEBLOOM_SOURCE)
  add_subdirectory(${LINEBLOOM_SOURCE} linebloom)
else()
  find_package(linebloom REQUIRED)
endif()

add_executable(c99_program ../../../examples/c/main.c)
target_compile_options(c99_program PRIVATE -std=c99 -pedantic-errors)
target_link_libraries(c99_program PRIVATE linebloom::c)

set(CMAKE_CXX_STANDARD 17)
add_executable(cxx17_program cxx17_program.cc)
target_compile_options(cxx17_program PRIVATE -fno-exceptions)
target_compile_definitions(cxx17_program PRIVATE EXPECT_CXX17)
target_link_libraries(cxx17_program PRIVATE linebloom::c)
