if(TARGET partingest::sftp)
  partingest_test(sftp partingest::sftp absl::strings)
endif()
