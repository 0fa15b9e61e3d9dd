find_path(HIGHWAY_INCLUDE_DIR hwy/highway.h HINTS ${highway_root} ${hwy_DIR}/../../../include REQUIRED)

foreach(scenario IN ITEMS
    InstallLinksIntoStaticCAndCxxPrograms
    MovedInstallWorksWithCMakeAndPkgConfig SourceTreeBuildsAsAStaticOrSharedSubproject
    ClangWithoutOpenMPOrExceptionsBuildsFromFetchedDependencies
    ParentHighwayTargetIsUsed HighwayWithOnlyPkgConfigFilesIsUsed CPackPackagesRunElsewhere
    MissingDependencyErrorNamesThePackage)
  add_test(NAME Package.${scenario} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/scenarios ${scenario})
  set_property(TEST Package.${scenario} PROPERTY LABELS package)
  set_property(TEST Package.${scenario} PROPERTY ENVIRONMENT
    "SOURCE_DIR=${PROJECT_SOURCE_DIR}" "BINARY_DIR=${PROJECT_BINARY_DIR}"
    "LIBDIR=${CMAKE_INSTALL_LIBDIR}" "WITH_CLASSIC=$<BOOL:${LINEBLOOM_BUILD_CLASSIC}>"
    "CMAKE=${CMAKE_COMMAND}" "CPACK=${CMAKE_CPACK_COMMAND}" "WITH_CLI=$<BOOL:${LINEBLOOM_BUILD_CLI}>"
    "HIGHWAY_INCLUDE_DIR=${HIGHWAY_INCLUDE_DIR}" "XXHASH_INCLUDE_DIR=${XXHASH_INCLUDE_DIR}"
    "CMAKE_GENERATOR=${CMAKE_GENERATOR}" "CMAKE_BUILD_TYPE=$<CONFIG>"
    "CXX=${CMAKE_CXX_COMPILER}" "CXXFLAGS=${CMAKE_CXX_FLAGS}" "hwy_DIR=${hwy_DIR}"
    "CMAKE_CXX_COMPILER_LAUNCHER=${CMAKE_CXX_COMPILER_LAUNCHER}")
endforeach()
# These compile the library again, so start them first.
set_property(TEST Package.SourceTreeBuildsAsAStaticOrSharedSubproject
  Package.ClangWithoutOpenMPOrExceptionsBuildsFromFetchedDependencies PROPERTY COST 1000)
