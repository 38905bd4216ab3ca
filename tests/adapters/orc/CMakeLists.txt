if(TARGET partingest::orc)
  partingest_test(orc partingest::orc ${PARTINGEST_ORC})
endif()
