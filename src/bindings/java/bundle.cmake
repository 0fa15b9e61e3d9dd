# Copies to OUTPUT the ENTRY library, the ENGINE library under the soname in SONAME_FILE, and their
# dependencies other than the C and C++ runtimes. Lists them, ENTRY first, in libraries.txt.
file(GET_RUNTIME_DEPENDENCIES LIBRARIES ${ENGINE} RESOLVED_DEPENDENCIES_VAR dependencies
  PRE_EXCLUDE_REGEXES "^ld-" "^lib(c|m|dl|rt|pthread|gcc_s|stdc\\+\\+)\\.so")
file(READ ${SONAME_FILE} soname_option)
string(REPLACE "-soname=" "" soname ${soname_option})

file(GLOB stale_engines ${OUTPUT}/liblinebloom_jni*.so)
list(REMOVE_ITEM stale_engines ${OUTPUT}/${soname})
if(stale_engines)
  file(REMOVE ${stale_engines})
endif()

file(MAKE_DIRECTORY ${OUTPUT})
set(names "")
foreach(file IN LISTS ENTRY ENGINE dependencies)
  cmake_path(GET file FILENAME name)
  if(file STREQUAL ENGINE)
    set(name ${soname})
  endif()
  file(COPY_FILE ${file} ${OUTPUT}/${name} ONLY_IF_DIFFERENT)
  string(APPEND names "${name}\n")
endforeach()
file(WRITE ${OUTPUT}/libraries.txt "${names}")
