# This folder is also a project of its own: copy it to start from.
cmake_minimum_required(VERSION 3.25)
project(partingest_examples LANGUAGES CXX)

if(NOT TARGET partingest::core)
  find_package(partingest 0.2 REQUIRED COMPONENTS local sqlite testing
               OPTIONAL_COMPONENTS conformance)
endif()

add_executable(quickstart quickstart.cc)
target_link_libraries(quickstart PRIVATE partingest::local partingest::sqlite)

add_executable(ingestion_service ingestion_service.cc)
target_link_libraries(ingestion_service PRIVATE partingest::local partingest::sqlite)

add_executable(backfill_tool backfill_tool.cc)
target_link_libraries(backfill_tool PRIVATE partingest::local partingest::sqlite)

find_package(GTest CONFIG)
if(GTest_FOUND)
  add_executable(deliveries_test deliveries_test.cc)
  target_link_libraries(deliveries_test PRIVATE partingest::testing GTest::gtest_main)
endif()

if(GTest_FOUND AND TARGET partingest::conformance)
  add_executable(custom_adapters_test custom_adapters_test.cc)
  target_link_libraries(custom_adapters_test PRIVATE partingest::conformance partingest::sqlite
                                                     GTest::gtest_main)

  add_executable(custom_layout_test custom_layout_test.cc)
  target_link_libraries(custom_layout_test PRIVATE partingest::conformance partingest::testing
                                                   GTest::gtest_main)
endif()
