if(TARGET partingest::pubsub)
  find_package(google_cloud_cpp_pubsub QUIET)
  add_library(pubsub_server STATIC fake/server.cc)
  partingest_configure(pubsub_server)
  target_compile_options(pubsub_server PUBLIC -O0)
  target_link_libraries(pubsub_server PUBLIC partingest::testing
                        PRIVATE google-cloud-cpp::pubsub_protos google-cloud-cpp::grpc_utils)

  # For the tests of the command.
  add_executable(fake_pubsub fake/main.cc)
  partingest_configure(fake_pubsub)
  target_link_libraries(fake_pubsub PRIVATE pubsub_server nlohmann_json::nlohmann_json)

  partingest_test(pubsub partingest::pubsub pubsub_server)
endif()
