# Writes a soname that contains a hash of the files in INPUTS to OUTPUT, as a linker response file.
# The dynamic linker shares a library by soname, and two builds must never be confused.
set(hashes "")
foreach(input IN LISTS INPUTS)
  file(SHA256 ${input} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING ${hash} 0 16 hash)
file(WRITE ${OUTPUT} "-soname=liblinebloom_jni-${hash}.so")
