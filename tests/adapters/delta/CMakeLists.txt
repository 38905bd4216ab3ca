if(TARGET partingest::delta)
  partingest_test(delta partingest::delta)
endif()
