find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(local)
target_link_libraries(partingest_local PUBLIC partingest::core PRIVATE absl::cleanup absl::strings fmt::fmt)
