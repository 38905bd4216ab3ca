find_package(CLI11 REQUIRED)

add_executable(partingest_cli)
partingest_configure(partingest_cli)
partingest_instrument(partingest_cli)
partingest_sources(partingest_cli . commands)
set_target_properties(partingest_cli PROPERTIES OUTPUT_NAME partingest RUNTIME_OUTPUT_DIRECTORY
                                                                       ${PROJECT_BINARY_DIR})
target_include_directories(partingest_cli PRIVATE ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(partingest_cli PRIVATE PARTINGEST_VERSION="${PROJECT_VERSION}")
# Nothing here is hot, and optimising CLI11 is slow.
target_compile_options(partingest_cli PRIVATE -O0)
target_link_libraries(
  partingest_cli PRIVATE partingest::core absl::cleanup absl::strings CLI11::CLI11 fmt::fmt
                         nlohmann_json::nlohmann_json PkgConfig::isal)

partingest_bundle_adapters(partingest_cli)
partingest_link_first(partingest_cli core adapter_common ${partingest_adapters})
list(JOIN partingest_adapters " " names)
target_compile_definitions(partingest_cli PRIVATE PARTINGEST_ADAPTERS="${names}")
