# Makes the target Library::NAME for a library that has no usable CMake package, if it is found. The
# installed package calls it too.
function(partingest_find_library name)
  find_library(PARTINGEST_LIBRARY_${name} ${name})
  if(PARTINGEST_LIBRARY_${name} AND NOT TARGET Library::${name})
    add_library(Library::${name} UNKNOWN IMPORTED GLOBAL)
    set_target_properties(Library::${name} PROPERTIES IMPORTED_LOCATION ${PARTINGEST_LIBRARY_${name}})
  endif()
endfunction()
