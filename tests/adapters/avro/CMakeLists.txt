partingest_test(avro partingest::avro)
target_compile_definitions(avro_test PRIVATE FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
