linebloom_add_test(c_api_test SOURCES c_api_test.cc)
target_compile_options(c_api_test PRIVATE -Wno-missing-field-initializers)
