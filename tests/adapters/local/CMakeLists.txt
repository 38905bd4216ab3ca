if(TARGET partingest::local)
  partingest_test(local partingest::local)
  target_include_directories(local_test PRIVATE ${PROJECT_SOURCE_DIR}/adapters)
endif()
