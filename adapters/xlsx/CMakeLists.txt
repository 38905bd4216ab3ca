find_package(PkgConfig REQUIRED)
pkg_check_modules(expat QUIET IMPORTED_TARGET expat)
if(NOT expat_FOUND)
  message(STATUS "Leaving out partingest::xlsx: Expat was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)

partingest_adapter(xlsx)
target_link_libraries(partingest_xlsx PUBLIC partingest::core
                      PRIVATE absl::strings fmt::fmt PkgConfig::archive PkgConfig::expat)
