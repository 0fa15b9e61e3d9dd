# Defines linebloom::linebloom and linebloom::c, and linebloom::classic if COMPONENTS includes classic.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/linebloom-targets.cmake")

if("classic" IN_LIST linebloom_FIND_COMPONENTS)
  list(PREPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")
  find_package(murmurhash QUIET)
  list(POP_FRONT CMAKE_MODULE_PATH)
  if(murmurhash_FOUND)
    include("${CMAKE_CURRENT_LIST_DIR}/linebloom-classic-targets.cmake" OPTIONAL
            RESULT_VARIABLE linebloom_classic_FOUND)
  endif()
endif()

foreach(linebloom_component IN LISTS linebloom_FIND_COMPONENTS)
  if(linebloom_FIND_REQUIRED_${linebloom_component} AND NOT linebloom_${linebloom_component}_FOUND)
    set(linebloom_FOUND FALSE)
    string(CONCAT linebloom_NOT_FOUND_MESSAGE
      "The component \"${linebloom_component}\" is missing. The only one is \"classic\"; it needs "
      "libmurmurhash (libmurmurhash-dev) and a linebloom built with LINEBLOOM_BUILD_CLASSIC.")
  endif()
endforeach()
