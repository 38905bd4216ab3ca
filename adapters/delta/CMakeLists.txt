find_package(Arrow QUIET)
find_package(Parquet QUIET)
if(NOT Parquet_FOUND OR Parquet_VERSION VERSION_LESS 23)
  message(STATUS "Leaving out partingest::delta: Arrow's Parquet library, 23 or later, was not found")
  return()
endif()
find_package(roaring QUIET)
if(NOT roaring_FOUND OR roaring_VERSION VERSION_LESS 4)
  message(STATUS "Leaving out partingest::delta: CRoaring, 4 or later, was not found")
  return()
endif()

if(NOT TARGET partingest::adapter_lake)
  add_subdirectory(../lake ${PROJECT_BINARY_DIR}/adapters/lake)
endif()
partingest_adapter(delta)
target_link_libraries(
  partingest_delta
  PUBLIC partingest::core partingest::adapter_lake
  PRIVATE absl::cleanup absl::strings fmt::fmt nlohmann_json::nlohmann_json
          Parquet::parquet_shared PkgConfig::isal roaring::roaring)
