pkg_check_modules(ssh2 QUIET IMPORTED_TARGET libssh2)
if(NOT ssh2_FOUND)
  message(STATUS "Leaving out partingest::sftp: libssh2 was not found")
  return()
endif()

partingest_adapter(sftp)
target_link_libraries(
  partingest_sftp
  PUBLIC partingest::core
  PRIVATE absl::cleanup absl::strings fmt::fmt PkgConfig::ssh2)
