# The fakes need no test framework; the conformance suites are GoogleTest suites.
partingest_library(testing fakes)
target_link_libraries(partingest_testing PUBLIC partingest::core PRIVATE fmt::fmt)

find_package(GTest CONFIG)
if(GTest_FOUND)
  partingest_library(conformance conformance)
  target_include_directories(partingest_conformance PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_options(partingest_conformance PRIVATE -O0)
  target_link_libraries(partingest_conformance PUBLIC partingest::core GTest::gtest
                        PRIVATE partingest::testing GTest::gmock fmt::fmt)
endif()
