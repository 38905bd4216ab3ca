partingest_test(release_0_1)
foreach(adapter IN ITEMS avro azure delta gcs local parquet postgres s3 sqlite)
  if(TARGET partingest::${adapter})
    string(TOUPPER ${adapter} name)
    target_link_libraries(release_0_1_test PRIVATE partingest::${adapter})
    target_compile_definitions(release_0_1_test PRIVATE PARTINGEST_HAS_${name})
  endif()
endforeach()

if(TARGET partingest::local AND TARGET partingest::sqlite)
  add_subdirectory(examples)
  if(TARGET partingest_cli)
    partingest_python_test(release_0_1 PARTINGEST=$<TARGET_FILE:partingest_cli>
                           PARTINGEST_HAS_DELTA=$<TARGET_EXISTS:partingest::delta>
                           PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
  endif()
endif()
