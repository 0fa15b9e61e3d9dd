linebloom_add_test(filter_tests
  SOURCES any_filter_test.cc auto_sizing_test.cc expiring_test.cc growing_test.cc
          partial_results_test.cc serialization_test.cc window_test.cc)
