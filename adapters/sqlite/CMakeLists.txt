find_package(SQLite3 3.35)
if(NOT SQLite3_FOUND)
  message(STATUS "partingest: leaving out the SQLite adapter: SQLite was not found")
  return()
endif()
find_package(absl REQUIRED)
find_package(fmt REQUIRED)

partingest_adapter(sqlite)
target_link_libraries(partingest_sqlite PUBLIC partingest::core PRIVATE absl::cleanup absl::strings
                                                                        fmt::fmt)
# CMake 4.3 renamed the target.
if(TARGET SQLite3::SQLite3)
  target_link_libraries(partingest_sqlite PRIVATE SQLite3::SQLite3)
else()
  target_link_libraries(partingest_sqlite PRIVATE SQLite::SQLite3)
endif()
