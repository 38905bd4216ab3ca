find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(Snappy REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)

partingest_adapter(avro)
target_link_libraries(
  partingest_avro
  PUBLIC partingest::core
  PRIVATE absl::strings fmt::fmt nlohmann_json::nlohmann_json Snappy::snappy
          PkgConfig::isal PkgConfig::zstd)
