if(TARGET partingest_cli AND TARGET partingest::local AND TARGET partingest::sqlite)
  partingest_python_test(docs PARTINGEST=$<TARGET_FILE:partingest_cli>
                         PARTINGEST_HAS_DELTA=$<TARGET_EXISTS:partingest::delta>)
endif()
