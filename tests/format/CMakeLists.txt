find_package(PkgConfig REQUIRED)
find_package(Snappy REQUIRED)
pkg_check_modules(compressors REQUIRED IMPORTED_TARGET libisal libzstd)
partingest_test(format PkgConfig::compressors Snappy::snappy)
