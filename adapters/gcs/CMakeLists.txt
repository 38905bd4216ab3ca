find_package(google_cloud_cpp_storage QUIET)
if(NOT google_cloud_cpp_storage_FOUND)
  message(STATUS "Leaving out partingest::gcs: google-cloud-cpp was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(gcs)
target_link_libraries(
  partingest_gcs
  PUBLIC partingest::core
  PRIVATE absl::strings fmt::fmt google-cloud-cpp::storage)
