# Runs the bench at a tiny size. No test asserts a timing.
function(add_bench_test name expected)
  add_test(NAME Bench.${name} COMMAND linebloom_bench --rounds 1 --round-seconds 0 ${ARGN})
  set_tests_properties(Bench.${name} PROPERTIES PASS_REGULAR_EXPRESSION "${expected}")
  if(NOT expected MATCHES "^linebloom_bench: ")
    set_tests_properties(Bench.${name} PROPERTIES
      FAIL_REGULAR_EXPRESSION "linebloom_bench: ;Sanitizer;runtime error")
  endif()
endfunction()

string(ASCII 239 187 191 byte_order_mark)
set(keys ${CMAKE_CURRENT_BINARY_DIR}/smoke_keys.txt)
file(WRITE ${keys} "${byte_order_mark}ant\r\nbee\r\n\r\nant\ncat")

add_bench_test(PrintsTheTable "table/ints,3e3.*classic.*scalar blocked.*all threads.*table/uuids"
  --keys 3000)
add_bench_test(ReadsAKeyFileWithBomCrlfAndDuplicates " 3 distinct keys" --key-file ${keys})
add_bench_test(TimesEveryType "Summary of types.*2 callers.*growing.*window.*guard.*bitmap.*merge"
  --suite types --keys 3000)
add_bench_test(TimesSingleKeyCalls "single/ints.*with prefetch.*single/uuids"
  --suite single --keys 3000)
add_bench_test(TimesEngineCalls "half selected.*half null.*two columns" --suite engines --keys 3000)
add_bench_test(VerifiesAStream "No false negative among 3e3 members.*peak memory"
  --suite stream --keys 3000)
add_bench_test(WritesJson "\"floor:ns_per_key\".*\"linebloom format 1:fpr\".*\"linebloom:fpr\""
  --suite cells --keys 3000 --benchmark_format=json)
add_bench_test(NamesAMissingKeyFile "linebloom_bench: .*cannot read .*absent.txt"
  --key-file ${CMAKE_CURRENT_BINARY_DIR}/absent.txt)
add_bench_test(RejectsAFractionalKeyCount "linebloom_bench: --keys takes whole numbers" --keys 1.5)
