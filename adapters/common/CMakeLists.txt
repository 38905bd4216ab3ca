# What several of the bundled adapters share. It has no public header.
partingest_library(adapter_common .)
target_include_directories(partingest_adapter_common PRIVATE ..)
target_link_libraries(partingest_adapter_common PUBLIC partingest::core PRIVATE absl::strings fmt::fmt)
