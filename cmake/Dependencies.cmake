# What the core needs. Each adapter finds its own.

include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)

find_package(Threads REQUIRED)
find_package(absl REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(simdjson REQUIRED)
find_package(Snappy REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isal REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(archive REQUIRED IMPORTED_TARGET libarchive)
pkg_check_modules(lzma REQUIRED IMPORTED_TARGET liblzma)
# Most C libraries have iconv. Where GNU's is installed beside them, its header is the one in use.
partingest_find_library(iconv)
pkg_check_modules(zstd REQUIRED IMPORTED_TARGET libzstd)
