partingest_test(common partingest::adapter_common)
target_include_directories(common_test PRIVATE ${PROJECT_SOURCE_DIR}/adapters)
