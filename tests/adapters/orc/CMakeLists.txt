if(TARGET partingest::orc)
  partingest_test(orc partingest::orc Library::orc)
endif()
