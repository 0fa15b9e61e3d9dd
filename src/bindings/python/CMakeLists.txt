find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
linebloom_require(Python_FOUND "the headers of Python 3.10 or later" python3-dev)

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind CONFIG QUIET)
if(NOT nanobind_FOUND)
  message(FATAL_ERROR "linebloom needs nanobind. Run:\n  ${Python_EXECUTABLE} -m pip install nanobind")
endif()

file(GLOB python_sources CONFIGURE_DEPENDS *.cc)
# Link-time optimization inlines nanobind's instance lookup into `key in f`.
nanobind_add_module(_core NOMINSIZE LTO NB_SUPPRESS_WARNINGS ${python_sources})
nanobind_lto(nanobind-static)
target_link_libraries(_core PRIVATE linebloom::linebloom)
# Library calls then bypass the PLT, and its symbols cannot clash with another loaded copy.
target_link_options(_core PRIVATE $<$<PLATFORM_ID:Linux>:LINKER:--exclude-libs,ALL>)
# Highway may come from a prefix that the loader does not search.
set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS _core LIBRARY DESTINATION linebloom)
