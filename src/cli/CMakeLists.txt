find_package(CLI11 2.1 CONFIG QUIET)
linebloom_require(CLI11_FOUND "CLI11 2.1 or later" libcli11-dev)
find_package(simdjson CONFIG QUIET)
linebloom_require(simdjson_FOUND "simdjson" libsimdjson-dev)
find_package(ZLIB QUIET)
linebloom_require(ZLIB_FOUND "zlib" zlib1g-dev)
find_package(LibLZMA QUIET)
linebloom_require(LIBLZMA_FOUND "liblzma" liblzma-dev)
# Not every distribution ships zstd's CMake package.
find_path(ZSTD_INCLUDE_DIR zstd.h)
find_library(ZSTD_LIBRARY zstd)
linebloom_require(ZSTD_INCLUDE_DIR "zstd" libzstd-dev)

file(GLOB cli_sources CONFIGURE_DEPENDS *.cc)
add_executable(linebloom_cli ${cli_sources})
target_link_libraries(linebloom_cli PRIVATE linebloom::linebloom linebloom_platform
  CLI11::CLI11 simdjson::simdjson ZLIB::ZLIB LibLZMA::LibLZMA ${ZSTD_LIBRARY})
target_include_directories(linebloom_cli SYSTEM PRIVATE ${ZSTD_INCLUDE_DIR})
set_target_properties(linebloom_cli PROPERTIES
  OUTPUT_NAME linebloom
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(LINEBLOOM_INSTALL)
  if(BUILD_SHARED_LIBS)
    file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(linebloom_cli PROPERTIES INSTALL_RPATH "$ORIGIN/${bin_to_lib}")
  endif()
  install(TARGETS linebloom_cli RUNTIME DESTINATION ${CMAKE_INSTALL_BINDIR})
endif()
