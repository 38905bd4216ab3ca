if(TARGET partingest::xlsx)
  partingest_test(xlsx partingest::xlsx)
endif()
