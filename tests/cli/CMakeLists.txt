if(TARGET partingest_cli AND TARGET partingest::local AND TARGET partingest::sqlite)
  partingest_python_test(cli PARTINGEST=$<TARGET_FILE:partingest_cli>
                         PARTINGEST_FAKE_PUBSUB=$<$<TARGET_EXISTS:fake_pubsub>:$<TARGET_FILE:fake_pubsub>>
                         PARTINGEST_HAS_DELTA=$<TARGET_EXISTS:partingest::delta>
                         PARTINGEST_HAS_S3=$<TARGET_EXISTS:partingest::s3>)
endif()
