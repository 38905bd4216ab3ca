find_package(Arrow QUIET)
find_package(Parquet QUIET)
if(NOT Parquet_FOUND OR Parquet_VERSION VERSION_LESS 23)
  message(STATUS "Leaving out partingest::parquet: Arrow's Parquet library, 23 or later, was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)

partingest_adapter(parquet)
target_link_libraries(partingest_parquet PUBLIC partingest::core
                      PRIVATE absl::strings fmt::fmt nlohmann_json::nlohmann_json Parquet::parquet_shared)
