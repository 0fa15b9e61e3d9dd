# A downstream project. It names none of linebloom's dependencies, nor the C++ standard.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(IMPORT_METHOD STREQUAL "find_package")
  find_package(linebloom 0.1 REQUIRED)
elseif(IMPORT_METHOD STREQUAL "add_subdirectory")
  add_subdirectory(${LINEBLOOM_SOURCE} linebloom)
else()
  include(FetchContent)
  FetchContent_Declare(linebloom
    SOURCE_DIR ${LINEBLOOM_SOURCE} BINARY_DIR ${PROJECT_BINARY_DIR}/linebloom)
  FetchContent_MakeAvailable(linebloom)
endif()

add_executable(readme readme.cc)
target_link_libraries(readme PRIVATE linebloom::linebloom)

add_library(plugin SHARED plugin.cc)
target_link_libraries(plugin PRIVATE linebloom::linebloom)
add_executable(host host.cc)
target_link_libraries(host PRIVATE plugin)

if(WITH_CLASSIC)
  find_package(linebloom REQUIRED COMPONENTS classic)
  add_executable(classic classic.cc)
  target_link_libraries(classic PRIVATE linebloom::classic)
endif()
