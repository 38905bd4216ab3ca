find_package(google_cloud_cpp_pubsub QUIET)
find_package(google_cloud_cpp_rest_internal QUIET)
if(NOT google_cloud_cpp_pubsub_FOUND OR NOT google_cloud_cpp_rest_internal_FOUND)
  message(STATUS "Leaving out partingest::pubsub: google-cloud-cpp's Pub/Sub library was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(pubsub)
target_link_libraries(
  partingest_pubsub
  PUBLIC partingest::core
  PRIVATE absl::strings fmt::fmt google-cloud-cpp::pubsub_protos google-cloud-cpp::grpc_utils
          google-cloud-cpp::rest_internal)
