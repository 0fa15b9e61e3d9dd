add_library(file_system_mock MODULE mock/file_system_mock.cc)
# A preloaded library is initialized before any sanitizer runtime.
target_compile_options(file_system_mock PRIVATE -fno-sanitize=all)
target_link_options(file_system_mock PRIVATE -fno-sanitize=all)

file(GLOB cli_test_sources CONFIGURE_DEPENDS *.cc)
linebloom_add_test(cli_test SOURCES ${cli_test_sources} LIBRARIES ${CMAKE_DL_LIBS})
add_dependencies(cli_test linebloom_cli file_system_mock)
target_compile_definitions(cli_test PRIVATE
  LINEBLOOM_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}"
  LINEBLOOM_TOOL_DIRECTORY="$<TARGET_FILE_DIR:linebloom_cli>"
  LINEBLOOM_FILE_SYSTEM_MOCK="$<TARGET_FILE:file_system_mock>")
# These tests spend their time in other processes, and build much faster unoptimized.
target_compile_options(cli_test PRIVATE -O0)
