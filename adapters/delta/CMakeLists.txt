find_package(Arrow QUIET)
find_package(Parquet QUIET)
if(NOT Parquet_FOUND OR Parquet_VERSION VERSION_LESS 23)
  message(STATUS "Leaving out partingest::delta: Arrow's Parquet library, 23 or later, was not found")
  return()
endif()

partingest_adapter(delta)
target_link_libraries(
  partingest_delta
  PUBLIC partingest::core
  PRIVATE absl::cleanup absl::hash absl::int128 absl::strings fmt::fmt nlohmann_json::nlohmann_json
          Parquet::parquet_shared Snappy::snappy)
