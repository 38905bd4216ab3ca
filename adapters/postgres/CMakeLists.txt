# Pipeline mode came with libpq 14.
find_package(PostgreSQL 14)
if(NOT PostgreSQL_FOUND)
  message(STATUS "partingest: leaving out the PostgreSQL adapter: libpq was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(postgres)
target_link_libraries(partingest_postgres PUBLIC partingest::core
                      PRIVATE absl::strings fmt::fmt PostgreSQL::PostgreSQL)
