cmake_minimum_required(VERSION 3.22)
project(linebloom VERSION 0.1.0 DESCRIPTION "Cache-line Bloom filters" LANGUAGES CXX)

option(LINEBLOOM_BUILD_CLASSIC "Build the Guava-compatible filter" ${PROJECT_IS_TOP_LEVEL})
option(LINEBLOOM_BUILD_CLI "Build the linebloom tool" ${PROJECT_IS_TOP_LEVEL})
option(LINEBLOOM_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(LINEBLOOM_BUILD_BENCH "Build the bench" ${PROJECT_IS_TOP_LEVEL})
option(LINEBLOOM_BUILD_EXAMPLES "Build the Redis example" OFF)
option(LINEBLOOM_BUILD_FUZZERS "Build the libFuzzer targets (Clang)" OFF)
option(LINEBLOOM_BUILD_PYTHON "Build the Python module (pip sets this)" OFF)
option(LINEBLOOM_BUILD_JAVA "Build the JNI library (Maven sets this)" OFF)
option(LINEBLOOM_BUILD_REDIS "Build the Redis module" OFF)
option(LINEBLOOM_USE_OPENMP "Run bulk calls on OpenMP's threads" ON)
option(LINEBLOOM_FETCH_DEPENDENCIES "Download Highway and xxHash if they are not installed" ON)
option(LINEBLOOM_UNITY_BUILD "Compile the library in a few large units, which is faster" OFF)
option(LINEBLOOM_INSTALL "Install the library and its CMake package" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
add_compile_options(-Wall -Wextra)
# Overrides a parent project's -fno-exceptions.
add_compile_options(-fexceptions)

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

if(BUILD_SHARED_LIBS AND NOT DEFINED CMAKE_INSTALL_RPATH)
  file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set(CMAKE_INSTALL_RPATH $ORIGIN $ORIGIN/${bin_to_lib})
endif()

function(linebloom_add_library target)
  add_library(${target} ${ARGN})
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR}
    CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)
  # Sizing must round identically on every CPU, so no fused multiply-add. A parent project that
  # names no build type would otherwise get unoptimised kernels.
  target_compile_options(${target} PRIVATE -ffp-contract=off -fno-fast-math
    -fno-semantic-interposition $<$<CONFIG:>:-O3>)
endfunction()

file(GLOB platform_sources CONFIGURE_DEPENDS src/platform/*.cc)
linebloom_add_library(linebloom_platform_objects OBJECT ${platform_sources})
# The system calls, for the front ends: a shared library does not export them.
linebloom_add_library(linebloom_platform STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:linebloom_platform_objects>)
target_include_directories(linebloom_platform INTERFACE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/include)

file(GLOB core_sources CONFIGURE_DEPENDS kernels/*.cc src/parallel/*.cc src/sizing/*.cc src/hash/*.cc
     src/blocks/*.cc src/bulk/*.cc src/format/*.cc src/filters/*.cc src/guard/*.cc
     src/bindings/c/*.cc)
linebloom_add_library(linebloom_core_objects OBJECT ${core_sources})
target_include_directories(linebloom_core_objects SYSTEM PRIVATE ${XXHASH_INCLUDE_DIR})
target_compile_definitions(linebloom_core_objects PRIVATE LINEBLOOM_VERSION="${PROJECT_VERSION}")
target_link_libraries(linebloom_core_objects PRIVATE ${highway_target} Threads::Threads)
if(LINEBLOOM_USE_OPENMP)
  target_link_libraries(linebloom_core_objects PRIVATE OpenMP::OpenMP_CXX)
  set(openmp_link_flags ${OpenMP_CXX_FLAGS})
endif()

set_target_properties(linebloom_core_objects linebloom_platform_objects PROPERTIES
  UNITY_BUILD ${LINEBLOOM_UNITY_BUILD} UNITY_BUILD_BATCH_SIZE 0)
# Highway includes targets.cc once per target, and each of these filters has its own StateWord.
set_source_files_properties(kernels/targets.cc src/filters/growing_filter.cc
  src/filters/shard_filter.cc src/filters/window_filter.cc PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

function(linebloom_add_core_library target)
  linebloom_add_library(${target} ${ARGN}
    $<TARGET_OBJECTS:linebloom_core_objects> $<TARGET_OBJECTS:linebloom_platform_objects>)
  target_compile_features(${target} PUBLIC cxx_std_20)
  target_include_directories(${target} PUBLIC
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  # Only Highway's headers are used. OpenMP's imported target names a shared library, which -static
  # rejects; its flag leaves that choice to the compiler.
  target_link_libraries(${target} PRIVATE ${openmp_link_flags} Threads::Threads)
endfunction()
linebloom_add_core_library(linebloom)
add_library(linebloom::linebloom ALIAS linebloom)
# The same library for <linebloom/c_api.h>, without the C++20 requirement.
add_library(linebloom_c INTERFACE)
add_library(linebloom::c ALIAS linebloom_c)
set_target_properties(linebloom_c PROPERTIES EXPORT_NAME c)
target_include_directories(linebloom_c INTERFACE $<TARGET_PROPERTY:linebloom,INTERFACE_INCLUDE_DIRECTORIES>)
target_link_libraries(linebloom_c INTERFACE $<LINK_ONLY:linebloom>)
# For tests and benchmarks that call internal functions.
if(BUILD_SHARED_LIBS)
  linebloom_add_core_library(linebloom_internal STATIC EXCLUDE_FROM_ALL)
else()
  add_library(linebloom_internal ALIAS linebloom)
endif()

if(LINEBLOOM_BUILD_CLASSIC)
  add_subdirectory(src/classic)
endif()
if(LINEBLOOM_BUILD_CLI)
  add_subdirectory(src/cli)
endif()
if(LINEBLOOM_BUILD_PYTHON)
  add_subdirectory(src/bindings/python)
endif()
if(LINEBLOOM_BUILD_JAVA)
  add_subdirectory(src/bindings/java)
endif()
if(LINEBLOOM_BUILD_REDIS)
  add_subdirectory(src/bindings/redis)
endif()
if(LINEBLOOM_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(LINEBLOOM_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
if(LINEBLOOM_BUILD_BENCH)
  add_subdirectory(bench)
  add_subdirectory(examples/hash_join)
endif()
if(LINEBLOOM_BUILD_EXAMPLES)
  add_subdirectory(examples/cache_guard)
endif()
if(LINEBLOOM_INSTALL)
  include(cmake/install.cmake)
endif()
