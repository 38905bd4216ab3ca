# Not by its CMake package, which fails where another adapter has found Protobuf.
partingest_find_library(orc)
find_path(PARTINGEST_ORC_HEADERS orc/OrcFile.hh)
if(NOT TARGET Library::orc OR NOT PARTINGEST_ORC_HEADERS)
  message(STATUS "Leaving out partingest::orc: Apache ORC's library was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(orc)
target_include_directories(partingest_orc SYSTEM PRIVATE ${PARTINGEST_ORC_HEADERS})
target_link_libraries(
  partingest_orc PUBLIC partingest::core
  PRIVATE absl::strings fmt::fmt Library::orc)
