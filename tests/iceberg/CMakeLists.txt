if(TARGET partingest_cli AND TARGET partingest::iceberg AND TARGET partingest::local AND TARGET partingest::s3)
  set(python sh -c "exec \"\${PARTINGEST_TEST_PYICEBERG:?use ./dev test}\" \"$@\"" python)
  partingest_python_test(pyiceberg PARTINGEST=$<TARGET_FILE:partingest_cli> PARTINGEST_HAS_S3=1
                         PYTHONPATH=${PROJECT_SOURCE_DIR}/tests/cli)
endif()
