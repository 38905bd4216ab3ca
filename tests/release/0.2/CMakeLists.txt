partingest_test(release_0_2)
foreach(adapter IN ITEMS azure delta iceberg orc pubsub s3 sftp xlsx)
  if(TARGET partingest::${adapter})
    string(TOUPPER ${adapter} name)
    target_link_libraries(release_0_2_test PRIVATE partingest::${adapter})
    target_compile_definitions(release_0_2_test PRIVATE PARTINGEST_HAS_${name})
  endif()
endforeach()

if(TARGET partingest_cli AND TARGET partingest_python AND TARGET partingest::delta)
  partingest_python_test(
    release_0_2 PARTINGEST=$<TARGET_FILE:partingest_cli> PARTINGEST_HAS_DELTA=1
    PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli:${CMAKE_CURRENT_SOURCE_DIR}/../0.1)
endif()
