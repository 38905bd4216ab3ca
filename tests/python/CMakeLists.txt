if(TARGET partingest_python AND TARGET partingest_cli AND TARGET partingest::delta AND TARGET partingest::s3)
  partingest_python_test(
    python PARTINGEST=$<TARGET_FILE:partingest_cli>
    PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_SOURCE_DIR}/tests/cli:${PROJECT_SOURCE_DIR}/python)
endif()
