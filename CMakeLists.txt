cmake_minimum_required(VERSION 3.25)
project(
  partingest
  VERSION 0.2.0
  DESCRIPTION "Loads exported files from an object store into a table, exactly once"
  LANGUAGES CXX)

set(PARTINGEST_ADAPTERS auto
    CACHE STRING "auto (those whose dependencies are found), all, or a list such as local;sqlite")
option(PARTINGEST_BUILD_CLI "Build the partingest command" ${PROJECT_IS_TOP_LEVEL})
option(PARTINGEST_BUILD_PYTHON "Build the Python package, which needs Python 3.12 and nanobind" OFF)
option(PARTINGEST_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(PARTINGEST_BUILD_EXAMPLES "Build the examples" ${PROJECT_IS_TOP_LEVEL})
option(PARTINGEST_BUILD_BENCHMARKS "Build the benchmarks" ${PROJECT_IS_TOP_LEVEL})
option(PARTINGEST_INSTALL "Add install and package rules" ${PROJECT_IS_TOP_LEVEL})
option(PARTINGEST_WERROR "Treat compiler warnings as errors" OFF)
set(PARTINGEST_SANITIZE "" CACHE STRING "address (with undefined behaviour) or thread")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)

include(cmake/Dependencies.cmake)
include(cmake/Sanitizers.cmake)
include(cmake/Targets.cmake)

add_subdirectory(src)
add_subdirectory(testing)
include(cmake/Adapters.cmake)

if(PARTINGEST_BUILD_CLI)
  add_subdirectory(cli)
endif()
# An ordinary interpreter cannot load sanitized code.
if(PARTINGEST_BUILD_PYTHON AND NOT PARTINGEST_SANITIZE)
  add_subdirectory(python)
endif()
if(PARTINGEST_BUILD_EXAMPLES AND TARGET partingest::local AND TARGET partingest::sqlite)
  add_subdirectory(examples)
  get_directory_property(examples DIRECTORY examples BUILDSYSTEM_TARGETS)
  foreach(example IN LISTS examples)
    partingest_configure(${example})
    target_compile_options(${example} PRIVATE -O0)
  endforeach()
endif()
if(PARTINGEST_BUILD_BENCHMARKS)
  add_subdirectory(bench)
endif()
if(PARTINGEST_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(PARTINGEST_INSTALL)
  include(cmake/Install.cmake)
endif()
