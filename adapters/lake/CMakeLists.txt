# What the sinks of lake tables share, whatever the table's format. The
# first adapter that needs it adds this folder, having found Arrow's Parquet library.
partingest_library(adapter_lake .)
target_include_directories(partingest_adapter_lake PRIVATE ..)
target_link_libraries(
  partingest_adapter_lake
  PUBLIC partingest::core
  PRIVATE partingest::adapter_common absl::cleanup absl::hash absl::int128 absl::strings fmt::fmt
          nlohmann_json::nlohmann_json          Parquet::parquet_shared Snappy::snappy)
