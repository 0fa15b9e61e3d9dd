add_executable(hash_join main.cc)
target_link_libraries(hash_join PRIVATE linebloom::linebloom Threads::Threads)

if(LINEBLOOM_PEERS_DIR)
  target_sources(hash_join PRIVATE boost_filter.cc)
  set_source_files_properties(boost_filter.cc PROPERTIES COMPILE_OPTIONS -march=native)
  target_compile_definitions(hash_join PRIVATE HASH_JOIN_WITH_BOOST)
  target_include_directories(hash_join SYSTEM PRIVATE ${LINEBLOOM_PEERS_DIR}/conda/include)
endif()
if(LINEBLOOM_BUILD_TESTS)
  # The program checks each join's result.
  add_test(NAME HashJoin.FindsEveryMatch COMMAND hash_join 20000 100000 3)
endif()
