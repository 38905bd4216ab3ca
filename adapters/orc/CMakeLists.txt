# Not by its CMake package, which fails where another adapter has found Protobuf.
find_library(PARTINGEST_ORC orc)
find_path(PARTINGEST_ORC_HEADERS orc/OrcFile.hh)
if(NOT PARTINGEST_ORC OR NOT PARTINGEST_ORC_HEADERS)
  message(STATUS "Leaving out partingest::orc: Apache ORC's library was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(orc)
target_include_directories(partingest_orc SYSTEM PRIVATE ${PARTINGEST_ORC_HEADERS})
target_link_libraries(
  partingest_orc PUBLIC partingest::core
  PRIVATE absl::strings fmt::fmt $<BUILD_INTERFACE:${PARTINGEST_ORC}> $<INSTALL_INTERFACE:orc>)
