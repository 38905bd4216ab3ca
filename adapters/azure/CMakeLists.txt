find_package(azure-storage-blobs-cpp 12.16 CONFIG QUIET)
find_package(azure-identity-cpp CONFIG QUIET)
if(NOT azure-storage-blobs-cpp_FOUND OR NOT azure-identity-cpp_FOUND)
  message(STATUS "Leaving out partingest::azure: the Azure SDK (blobs 12.16, identity) was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(azure)
target_link_libraries(
  partingest_azure
  PUBLIC partingest::core
  PRIVATE absl::strings fmt::fmt Azure::azure-storage-blobs Azure::azure-identity)
