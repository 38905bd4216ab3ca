find_package(Arrow QUIET)
find_package(Parquet QUIET)
find_package(CURL 7.85 QUIET)
if(NOT Parquet_FOUND OR Parquet_VERSION VERSION_LESS 23 OR NOT CURL_FOUND OR NOT TARGET partingest::sqlite)
  message(STATUS "Leaving out partingest::iceberg: it needs Arrow's Parquet library, 23 or later, "
                 "libcurl, 7.85 or later, and SQLite")
  return()
endif()
find_package(SQLite3 REQUIRED)

if(NOT TARGET partingest::adapter_lake)
  add_subdirectory(../lake ${PROJECT_BINARY_DIR}/adapters/lake)
endif()
partingest_adapter(iceberg)
target_link_libraries(
  partingest_iceberg
  PUBLIC partingest::core partingest::adapter_lake
  PRIVATE partingest::avro partingest::sqlite absl::cleanup absl::strings CURL::libcurl fmt::fmt
          nlohmann_json::nlohmann_json Parquet::parquet_shared PkgConfig::zstd)
target_include_directories(partingest_iceberg SYSTEM PRIVATE ${SQLite3_INCLUDE_DIRS})
# For SigV4.
if(TARGET partingest::s3)
  target_link_libraries(partingest_iceberg PRIVATE partingest::s3)
  target_compile_definitions(partingest_iceberg PRIVATE PARTINGEST_HAS_S3)
endif()
