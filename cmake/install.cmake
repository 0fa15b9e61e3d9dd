# The libraries, their headers, a CMake package and pkg-config files. None of them records the
# prefix, so the installed tree can be moved.
include(CMakePackageConfigHelpers)
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/linebloom)

file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
string(REGEX REPLACE "/$" "" pc_to_prefix "${pc_to_prefix}")

# Dependencies are public in the pkg-config file, as a static library needs them at every link.
function(linebloom_install_library target name)
  cmake_parse_arguments(PARSE_ARGV 2 arg "" "DESCRIPTION;REQUIRES;LIBS" "")
  install(TARGETS ${target} EXPORT ${name}-targets)
  install(EXPORT ${name}-targets NAMESPACE linebloom:: DESTINATION ${package_dir})
  configure_file(cmake/library.pc.in ${name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

linebloom_install_library(linebloom linebloom DESCRIPTION "${PROJECT_DESCRIPTION}"
  LIBS "${openmp_link_flags} -pthread")
install(TARGETS linebloom_c EXPORT linebloom-targets)
install(DIRECTORY include/linebloom TYPE INCLUDE PATTERN classic_filter.h EXCLUDE)
write_basic_package_version_file(linebloom-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/linebloom-config.cmake ${PROJECT_BINARY_DIR}/linebloom-config-version.cmake
        DESTINATION ${package_dir})

if(LINEBLOOM_BUILD_CLASSIC)
  linebloom_install_library(linebloom_classic linebloom-classic
    DESCRIPTION "A Bloom filter with Guava's bits and files" REQUIRES "linebloom, libmurmurhash")
  install(FILES include/linebloom/classic_filter.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/linebloom)
  install(FILES cmake/Findmurmurhash.cmake DESTINATION ${package_dir})
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ DEB)
  set(CPACK_PACKAGE_CONTACT "The linebloom maintainers")
  set(CPACK_PACKAGE_FILE_NAME linebloom-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(LINEBLOOM_BUILD_CLASSIC)
    set(CPACK_DEBIAN_PACKAGE_RECOMMENDS libmurmurhash-dev)
  endif()
  include(CPack)
endif()
