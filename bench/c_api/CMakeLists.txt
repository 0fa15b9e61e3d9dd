add_executable(c_api_bench c_api_bench.cc)
target_link_libraries(c_api_bench PRIVATE linebloom::linebloom)
target_compile_options(c_api_bench PRIVATE -Wno-missing-field-initializers)
