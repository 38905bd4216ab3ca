if(TARGET partingest::s3)
  find_package(AWSSDK QUIET COMPONENTS s3 sqs)
  partingest_test(s3 partingest::s3 aws-cpp-sdk-core aws-cpp-sdk-s3 aws-cpp-sdk-sqs)
endif()
