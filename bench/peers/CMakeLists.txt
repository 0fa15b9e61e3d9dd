# Only the peers and native_caller.cc are built for this CPU. The library keeps the default flags.
set(conda ${LINEBLOOM_PEERS_DIR}/conda)
add_library(bench_peers STATIC arrow.cc boost.cc libbloom.cc native_caller.cc rust.cc)
target_compile_options(bench_peers PRIVATE -march=native)
# GCC 12 warns about its own AVX-512 intrinsics.
target_compile_options(bench_peers PRIVATE
  "$<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized;-Wno-maybe-uninitialized>")
target_compile_definitions(bench_peers INTERFACE LINEBLOOM_BENCH_PEERS)
target_include_directories(bench_peers PRIVATE ${PROJECT_SOURCE_DIR})
target_include_directories(bench_peers SYSTEM PRIVATE ${conda}/include)
# Arrow needs conda-forge's libstdc++, which is newer than the system's.
target_link_libraries(bench_peers PRIVATE linebloom::linebloom bloom ${CMAKE_DL_LIBS}
  ${LINEBLOOM_PEERS_DIR}/rust/release/librust_peers.a
  ${conda}/lib/libarrow_acero.so ${conda}/lib/libparquet.so ${conda}/lib/libarrow.so
  ${conda}/lib/libstdc++.so.6)
target_link_libraries(linebloom_bench PRIVATE bench_peers)
