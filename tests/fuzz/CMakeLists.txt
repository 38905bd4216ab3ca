set(adapters $<TARGET_NAME_IF_EXISTS:partingest::avro> $<TARGET_NAME_IF_EXISTS:partingest::delta>
             $<TARGET_NAME_IF_EXISTS:partingest::orc> $<TARGET_NAME_IF_EXISTS:partingest::xlsx>)
partingest_test(fuzz ${adapters})
target_include_directories(fuzz_test PRIVATE ${PROJECT_SOURCE_DIR}/adapters)
target_compile_definitions(fuzz_test PRIVATE SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/seeds")

# ./dev fuzz builds this, with the libraries instrumented.
if(CMAKE_CXX_FLAGS MATCHES fuzzer-no-link)
  add_executable(partingest_fuzz entry.cc targets.cc)
  partingest_configure(partingest_fuzz)
  target_include_directories(partingest_fuzz PRIVATE .. ${PROJECT_SOURCE_DIR}/adapters ${PROJECT_SOURCE_DIR}/src
                                                     ${PROJECT_SOURCE_DIR}/testing)
  target_link_libraries(partingest_fuzz PRIVATE partingest::testing PkgConfig::archive ${adapters})
  target_link_options(partingest_fuzz PRIVATE -fsanitize=fuzzer)
endif()
