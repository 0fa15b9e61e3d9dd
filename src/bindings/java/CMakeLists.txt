# Only JNI's headers are needed. FindJNI of CMake 3.22 would demand AWT, which headless JDKs lack.
find_program(JAVAC javac HINTS ${JAVA_HOME} ENV JAVA_HOME PATH_SUFFIXES bin)
linebloom_require(JAVAC "a JDK, version 17 or later" default-jdk-headless)
file(REAL_PATH ${JAVAC} javac)
cmake_path(GET javac PARENT_PATH jdk_bin)

set(LINEBLOOM_JAVA_OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/bundle CACHE PATH
  "The output directory of the libraries for the jar")

set(jni_include_directories ${jdk_bin}/../include ${jdk_bin}/../include/linux)
set(soname_file ${CMAKE_CURRENT_BINARY_DIR}/soname.rsp)

# The engine, which all class loaders of a process share.
add_library(linebloom_jni SHARED handle.cc jni_support.cc key_decoder.cc natives.cc)
target_include_directories(linebloom_jni SYSTEM PRIVATE ${jni_include_directories})
target_link_libraries(linebloom_jni PRIVATE linebloom::linebloom)
set_target_properties(linebloom_jni PROPERTIES
  CXX_VISIBILITY_PRESET hidden
  BUILD_RPATH $ORIGIN
  LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
# nodelete, because idle worker threads outlive a class loader. The C++ runtime is linked statically
# because the machine that runs the jar may have an older one. The last -soname takes effect.
target_link_options(linebloom_jni PRIVATE -s -static-libstdc++
  LINKER:-z,nodelete LINKER:-z,defs LINKER:--gc-sections
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(linebloom_jni PRIVATE -Wl,@${soname_file})
add_custom_command(TARGET linebloom_jni PRE_LINK
  COMMAND ${CMAKE_COMMAND} "-DINPUTS=$<TARGET_OBJECTS:linebloom_jni>;$<TARGET_FILE:linebloom>"
          -DOUTPUT=${soname_file} -P ${CMAKE_CURRENT_SOURCE_DIR}/soname.cmake
  VERBATIM)

add_library(linebloom_entry MODULE entry.cc)
target_include_directories(linebloom_entry SYSTEM PRIVATE ${jni_include_directories})
target_link_libraries(linebloom_entry PRIVATE linebloom_jni)
set_target_properties(linebloom_entry PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH $ORIGIN)
target_link_options(linebloom_entry PRIVATE -s LINKER:--as-needed)

add_custom_target(linebloom_jni_bundle ALL
  COMMAND ${CMAKE_COMMAND} -DENTRY=$<TARGET_FILE:linebloom_entry>
          -DENGINE=$<TARGET_FILE:linebloom_jni> -DSONAME_FILE=${soname_file}
          -DOUTPUT=${LINEBLOOM_JAVA_OUTPUT} -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake
  VERBATIM)
