find_package(GTest CONFIG REQUIRED)

add_library(test_support STATIC)
partingest_configure(test_support)
partingest_sources(test_support support)
target_include_directories(test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/testing)
# Optimising test code costs more time than it saves.
target_compile_options(test_support PUBLIC -O0)
target_link_libraries(
  test_support PUBLIC partingest::core partingest::testing
                      $<TARGET_NAME_IF_EXISTS:partingest::conformance> GTest::gmock fmt::fmt
                      nlohmann_json::nlohmann_json PkgConfig::archive)

# partingest_test(NAME LIBRARY...) makes the program NAME_test from the calling folder.
function(partingest_test name)
  add_executable(${name}_test)
  partingest_configure(${name}_test)
  partingest_sources(${name}_test .)
  target_link_libraries(${name}_test PRIVATE test_support ${ARGN})
  partingest_link_first(${name}_test core testing)
  add_test(NAME ${name} COMMAND ${name}_test --gtest_brief=1)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT AWS_EC2_METADATA_DISABLED=true TIMEOUT 1200)
endfunction()

# partingest_python_test(NAME VARIABLE=VALUE...) runs the calling folder's *_test.py with unittest,
# in the interpreter that `python` names.
set(python python3)
function(partingest_python_test name)
  # A test for each file, so that they run side by side.
  file(GLOB files CONFIGURE_DEPENDS *_test.py)
  foreach(file IN LISTS files)
    cmake_path(GET file STEM module)
    add_test(NAME ${name}.${module} COMMAND ${python} -B -m unittest ${module}
             WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
    set_tests_properties(${name}.${module} PROPERTIES ENVIRONMENT "${ARGN}" TIMEOUT 600)
  endforeach()
endfunction()

file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt adapters/*/CMakeLists.txt services/*/CMakeLists.txt)
if(PARTINGEST_SANITIZE STREQUAL thread)
  # The suites in which our own threads meet.
  list(FILTER suites INCLUDE REGEX "/(delta|engine|format|iceberg|local|parquet|postgres|source|sqlite|watch)/CMakeLists")
endif()
foreach(suite IN LISTS suites)
  cmake_path(GET suite PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
