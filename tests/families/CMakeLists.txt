linebloom_add_test(family_tests SOURCES families_test.cc family_checker.cc
                   largest_filter_test.cc)
