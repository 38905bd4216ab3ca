# The examples exactly as they were released, built against today's library.
foreach(example IN ITEMS backfill_tool deliveries_test ingestion_service quickstart)
  set(target release_0_1_${example})
  add_executable(${target} ${example}.cc)
  partingest_configure(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${example})
  target_compile_options(${target} PRIVATE -O0)
  if(example STREQUAL "deliveries_test")
    target_link_libraries(${target} PRIVATE partingest::testing GTest::gtest_main)
  else()
    target_link_libraries(${target} PRIVATE partingest::local partingest::sqlite)
  endif()
endforeach()

add_test(NAME release_0_1.examples_test COMMAND python3 -B -m unittest examples_test
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests/packaging)
set_tests_properties(
  release_0_1.examples_test
  PROPERTIES ENVIRONMENT PARTINGEST_EXAMPLES=$<TARGET_FILE_DIR:release_0_1_quickstart> TIMEOUT 600)
