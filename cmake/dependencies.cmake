# linebloom_require(<variable> <name> <apt package> [<variable> <name> <apt package>]...)
# Fails unless each variable is true, and prints one command that installs all missing packages.
function(linebloom_require)
  set(remaining_arguments ${ARGN})
  set(missing_names)
  set(missing_packages)
  while(remaining_arguments)
    list(POP_FRONT remaining_arguments variable name package)
    if(NOT ${variable})
      list(APPEND missing_names "${name}")
      list(APPEND missing_packages "${package}")
    endif()
  endwhile()
  if(missing_names)
    list(JOIN missing_names ", " names)
    list(JOIN missing_packages " " packages)
    message(FATAL_ERROR
      "linebloom needs ${names}. On Debian or Ubuntu, run:\n"
      "  sudo apt-get install ${packages}\n"
      "Elsewhere, use your system's packages, or name your own copy in CMAKE_PREFIX_PATH.")
  endif()
endfunction()

list(APPEND CMAKE_MODULE_PATH ${CMAKE_CURRENT_LIST_DIR})

# Downloads a release for its headers, and sets `variable` to its root. The name has a prefix so
# that a parent project can still fetch and build its own copy.
function(linebloom_fetch_headers variable name url sha256)
  message(STATUS "linebloom: ${name} is not installed; using FetchContent (${url})")
  include(FetchContent)
  if(POLICY CMP0135)
    cmake_policy(SET CMP0135 NEW)
  endif()
  # A SOURCE_SUBDIR without a CMakeLists.txt adds no targets.
  FetchContent_Declare(linebloom_${name} URL ${url} URL_HASH SHA256=${sha256} SOURCE_SUBDIR none)
  FetchContent_MakeAvailable(linebloom_${name})
  set(${variable} ${linebloom_${name}_SOURCE_DIR} PARENT_SCOPE)
endfunction()

set(highway_target "")
if(NOT TARGET hwy AND NOT TARGET hwy::hwy)
  find_package(hwy 1.0.3 CONFIG QUIET)
endif()
if(TARGET hwy)
  set(highway_target hwy)
elseif(TARGET hwy::hwy)
  set(highway_target hwy::hwy)
else()
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(linebloom_hwy QUIET IMPORTED_TARGET libhwy>=1.0.3)
  endif()
  if(TARGET PkgConfig::linebloom_hwy)
    set(highway_target PkgConfig::linebloom_hwy)
  elseif(LINEBLOOM_FETCH_DEPENDENCIES)
    linebloom_fetch_headers(highway_root highway
      https://github.com/google/highway/archive/refs/tags/1.2.0.tar.gz
      7e0be78b8318e8bdbf6fa545d2ecb4c90f947df03f7aadc42c1967f019e63343)
    set(highway_target linebloom_highway)
    add_library(linebloom_highway INTERFACE IMPORTED)
    target_include_directories(linebloom_highway INTERFACE ${highway_root})
  endif()
endif()

find_path(XXHASH_INCLUDE_DIR xxhash.h)
if(NOT XXHASH_INCLUDE_DIR AND LINEBLOOM_FETCH_DEPENDENCIES)
  linebloom_fetch_headers(XXHASH_INCLUDE_DIR xxhash
    https://github.com/Cyan4973/xxHash/archive/refs/tags/v0.8.3.tar.gz
    aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)
endif()

find_package(OpenMP QUIET COMPONENTS CXX)
if(OpenMP_CXX_FOUND OR NOT (LINEBLOOM_USE_OPENMP OR LINEBLOOM_BUILD_TESTS))
  set(is_openmp_satisfied TRUE)
endif()
find_package(Threads REQUIRED)
# GCC includes OpenMP, so only Clang can lack it.
linebloom_require(
  highway_target "Highway 1.0.3 or later" libhwy-dev
  XXHASH_INCLUDE_DIR xxHash libxxhash-dev
  is_openmp_satisfied "OpenMP (or LINEBLOOM_USE_OPENMP=OFF)" libomp-dev)
