# Adds the folders of adapters/ that PARTINGEST_ADAPTERS asks for, and sets partingest_adapters to
# the names of those that can be built. An adapter whose dependency is missing makes no target.

file(GLOB known CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/adapters adapters/*/CMakeLists.txt)
list(TRANSFORM known REPLACE "/.*" "")
# These two are libraries that adapters share. One that needs lake/ adds it.
list(REMOVE_ITEM known common lake)
add_subdirectory(adapters/common)

if(PARTINGEST_ADAPTERS MATCHES "^(auto|all)$")
  set(wanted ${known})
else()
  set(wanted ${PARTINGEST_ADAPTERS})
endif()

# Iceberg builds on these two, and on s3 if that is wanted.
if(iceberg IN_LIST wanted)
  list(REMOVE_ITEM wanted avro sqlite iceberg)
  list(APPEND wanted avro sqlite iceberg)
endif()

set(partingest_adapters "")
set(left_out ${known})
foreach(adapter IN LISTS wanted)
  if(NOT adapter IN_LIST known)
    message(FATAL_ERROR "PARTINGEST_ADAPTERS: there is no adapter ${adapter}; there are ${known}")
  endif()
  add_subdirectory(adapters/${adapter})
  if(TARGET partingest::${adapter})
    list(APPEND partingest_adapters ${adapter})
    list(REMOVE_ITEM left_out ${adapter})
  elseif(NOT PARTINGEST_ADAPTERS STREQUAL auto)
    message(FATAL_ERROR "PARTINGEST_ADAPTERS requires ${adapter}, whose dependency was not found")
  endif()
endforeach()

list(JOIN partingest_adapters " " summary)
if(left_out)
  list(JOIN left_out " " left_out)
  string(APPEND summary "; left out: ${left_out}")
endif()
message(STATUS "partingest adapters: ${summary}")
file(WRITE ${PROJECT_BINARY_DIR}/adapters.txt "${summary}\n")
