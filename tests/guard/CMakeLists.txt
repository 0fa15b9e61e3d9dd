linebloom_add_test(guard_tests SOURCES guard_test.cc resume_test.cc LIBRARIES Threads::Threads)
