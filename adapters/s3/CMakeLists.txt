find_package(AWSSDK QUIET COMPONENTS s3 sqs sts)
if(NOT AWSSDK_FOUND)
  message(STATUS "Leaving out partingest::s3: aws-sdk-cpp was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(s3)
target_link_libraries(
  partingest_s3
  PUBLIC partingest::core
  PRIVATE absl::strings fmt::fmt aws-cpp-sdk-core aws-cpp-sdk-s3 aws-cpp-sdk-sqs aws-cpp-sdk-sts)
