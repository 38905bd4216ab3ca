# How every target of the project is made.

include(GNUInstallDirs)

# The language level and warnings of all our code.
function(partingest_configure target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  target_compile_options(
    ${target} PRIVATE -Wall -Wextra -Wshadow -Wno-missing-field-initializers
                      $<$<BOOL:${PARTINGEST_WERROR}>:-Werror>)
  if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC takes the source files that a unity unit includes for headers.
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)
  endif()
endfunction()

# partingest_sources(TARGET FOLDER...) adds each folder's .cc files. A unity build compiles a folder
# as one unit, or with a batch size of 0 the whole target, so file-local names must be unique in it.
function(partingest_sources target)
  foreach(folder IN LISTS ARGN)
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cc)
    target_sources(${target} PRIVATE ${sources})
    cmake_path(ABSOLUTE_PATH folder NORMALIZE)
    string(REGEX REPLACE "/$" "" folder "${folder}")
    cmake_path(GET folder FILENAME group)
    set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  if(NOT CMAKE_UNITY_BUILD_BATCH_SIZE EQUAL 0)
    set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  endif()
endfunction()

# partingest_link_first(PROGRAM NAME...) is for a program that is not optimised. Of the copies of a
# template the linker keeps the first, so those of these libraries must come before its own.
function(partingest_link_first program)
  foreach(name IN LISTS ARGN)
    target_link_options(${program} PRIVATE
                        "-Wl,--whole-archive,$<TARGET_FILE:partingest_${name}>,--no-whole-archive")
  endforeach()
endfunction()

# partingest_library_code(TARGET FOLDER...) compiles the folders as a part of a library.
function(partingest_library_code target)
  partingest_configure(${target})
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  # Or position-independent code could inline none of its own functions.
  target_compile_options(${target} PRIVATE -fno-semantic-interposition)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  partingest_sources(${target} ${ARGN})
endfunction()

# partingest_library(NAME FOLDER...) makes partingest_NAME, known to users as partingest::NAME. An
# include/ folder beside the calling CMakeLists.txt holds its public headers.
function(partingest_library name)
  add_library(partingest_${name} STATIC)
  add_library(partingest::${name} ALIAS partingest_${name})
  set_target_properties(partingest_${name} PROPERTIES EXPORT_NAME ${name})
  partingest_library_code(partingest_${name} ${ARGN})
  if(NOT name STREQUAL conformance) # That is test code.
    partingest_instrument(partingest_${name})
  endif()
  if(IS_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/include)
    target_include_directories(partingest_${name}
                               PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  endif()
  set_property(GLOBAL APPEND PROPERTY PARTINGEST_COMPONENTS ${name})
  # Inside another project, only what that project links is built.
  if(NOT PROJECT_IS_TOP_LEVEL AND NOT PARTINGEST_INSTALL)
    set_target_properties(partingest_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endfunction()

# partingest_adapter(NAME) makes the library of the calling folder in adapters/.
function(partingest_adapter name)
  partingest_library(${name} .)
  target_include_directories(partingest_${name} PRIVATE ${PROJECT_SOURCE_DIR}/adapters)
  target_link_libraries(partingest_${name} PRIVATE partingest::adapter_common)
endfunction()

# partingest_bundle_adapters(TARGET) links every adapter of this build, and defines
# PARTINGEST_HAS_NAME for each, as cli/adapters.cc expects.
function(partingest_bundle_adapters target)
  foreach(adapter IN LISTS partingest_adapters)
    string(TOUPPER ${adapter} name)
    target_compile_definitions(${target} PRIVATE PARTINGEST_HAS_${name})
    target_link_libraries(${target} PRIVATE partingest::${adapter})
  endforeach()
endfunction()
