if(TARGET partingest_cli AND TARGET partingest_python AND TARGET partingest::local AND TARGET partingest::sqlite)
  partingest_python_test(cluster PARTINGEST=$<TARGET_FILE:partingest_cli> PARTINGEST_HAS_S3=$<TARGET_EXISTS:partingest::s3>
                         PARTINGEST_PYTHON=${PROJECT_BINARY_DIR}/python
                         PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_SOURCE_DIR}/examples:${PROJECT_SOURCE_DIR}/bench)
  set_tests_properties(cluster.airflow_test cluster.iceberg_test cluster.readers_test cluster.spark_test
                       cluster.spark_reader_test PROPERTIES LABELS slow TIMEOUT 1800)
endif()
