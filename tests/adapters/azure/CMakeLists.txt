if(TARGET partingest::azure)
  find_package(azure-storage-blobs-cpp CONFIG QUIET)
  partingest_test(azure partingest::azure Azure::azure-storage-blobs)
endif()
