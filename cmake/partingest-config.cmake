# find_package(partingest COMPONENTS sqlite s3 ...) makes the targets partingest::sqlite,
# partingest::s3 and so on, and always partingest::core. It looks for the dependencies of those
# components only.

cmake_policy(VERSION 3.25)
include(${CMAKE_CURRENT_LIST_DIR}/Libraries.cmake)

# NAME-dependencies.cmake calls these, and each adds to `missing`.

macro(_partingest_need_component component)
  _partingest_load(${component} missing_below)
  list(APPEND missing ${missing_below})
endmacro()

macro(_partingest_need_package package)
  find_package(${package} QUIET ${ARGN})
  if(NOT ${package}_FOUND)
    list(APPEND missing "the package ${package}")
  endif()
endmacro()

macro(_partingest_need_library library)
  partingest_find_library(${library})
  if(NOT TARGET Library::${library})
    list(APPEND missing "the library ${library}")
  endif()
endmacro()

macro(_partingest_need_module prefix module)
  find_package(PkgConfig QUIET)
  if(PKG_CONFIG_FOUND)
    pkg_check_modules(${prefix} QUIET IMPORTED_TARGET ${module})
  endif()
  if(NOT TARGET PkgConfig::${prefix})
    list(APPEND missing "the pkg-config module ${module}")
  endif()
endmacro()

# Makes the target of the component `name`, or sets `out` to what it lacks.
function(_partingest_load name out)
  set(missing "")
  set(stem ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/${name})
  if(NOT EXISTS ${stem}-targets.cmake)
    set(missing "a partingest that was built with ${name}")
  elseif(NOT TARGET partingest::${name})
    include(${stem}-dependencies.cmake)
    # CMake 4.3 renamed the target, and may have built this package.
    if(TARGET SQLite::SQLite3 AND NOT TARGET SQLite3::SQLite3)
      add_library(SQLite3::SQLite3 ALIAS SQLite::SQLite3)
    endif()
    if(NOT missing)
      include(${stem}-targets.cmake)
    endif()
  endif()
  set(${out} "${missing}" PARENT_SCOPE)
endfunction()

foreach(_partingest_name IN ITEMS core ${partingest_FIND_COMPONENTS})
  _partingest_load(${_partingest_name} _partingest_missing)
  if(NOT _partingest_missing)
    set(partingest_${_partingest_name}_FOUND TRUE)
    continue()
  endif()
  set(partingest_${_partingest_name}_FOUND FALSE)
  if(_partingest_name STREQUAL "core" OR partingest_FIND_REQUIRED_${_partingest_name})
    list(JOIN _partingest_missing " and " _partingest_missing)
    set(partingest_NOT_FOUND_MESSAGE "partingest::${_partingest_name} needs ${_partingest_missing}")
    set(partingest_FOUND FALSE)
    break()
  endif()
endforeach()
unset(_partingest_missing)
