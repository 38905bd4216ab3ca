if(TARGET partingest::orc)
  find_package(orc REQUIRED)
  partingest_test(orc partingest::orc orc::orc)
endif()
