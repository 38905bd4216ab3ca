# Install rules and the CPack archive. Each library is a component of the CMake package, with one
# file for its targets and one that finds its dependencies: see partingest-config.cmake.

include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/partingest)

# Sets `out` to the call that makes the target `library` known to a user of the package, or to
# nothing for a system library. A namespace is taken to be its package's name, unless listed here.
function(partingest_dependency_call out library)
  set(call "")
  if(library MATCHES "^partingest::(.+)")
    set(call "_partingest_need_component(${CMAKE_MATCH_1})")
  elseif(library MATCHES "^PkgConfig::(.+)")
    set(call "_partingest_need_module(${CMAKE_MATCH_1} ${${CMAKE_MATCH_1}_MODULE_NAME})")
  elseif(library MATCHES "^Library::(.+)")
    set(call "_partingest_need_library(${CMAKE_MATCH_1})")
  elseif(library MATCHES "^aws-cpp-sdk-(.+)")
    set(call "_partingest_need_package(AWSSDK COMPONENTS ${CMAKE_MATCH_1})")
  elseif(library MATCHES "^Azure::(.+)")
    set(call "_partingest_need_package(${CMAKE_MATCH_1}-cpp)")
  elseif(library MATCHES "^google-cloud-cpp::(.+)")
    # A service's generated code is in the service's package.
    string(REGEX REPLACE "_protos$" "" package ${CMAKE_MATCH_1})
    set(call "_partingest_need_package(google_cloud_cpp_${package})")
  elseif(library MATCHES "^SQLite3?::")
    set(call "_partingest_need_package(SQLite3)")
  elseif(library MATCHES "^GTest::")
    set(call "_partingest_need_package(GTest CONFIG)")
  elseif(library MATCHES "^([A-Za-z0-9_]+)::" AND NOT CMAKE_MATCH_1 STREQUAL AWS)
    set(call "_partingest_need_package(${CMAKE_MATCH_1})")
  endif()
  set(${out} "${call}" PARENT_SCOPE)
endfunction()

function(partingest_install_component name)
  set(target partingest_${name})
  install(TARGETS ${target} EXPORT ${target} INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT ${target} NAMESPACE partingest:: FILE ${name}-targets.cmake
          DESTINATION ${package_dir})
  get_target_property(folder ${target} SOURCE_DIR)
  if(IS_DIRECTORY ${folder}/include)
    install(DIRECTORY ${folder}/include/ TYPE INCLUDE)
  endif()

  set(calls "")
  get_target_property(libraries ${target} LINK_LIBRARIES)
  foreach(library IN LISTS libraries)
    partingest_dependency_call(call ${library})
    list(APPEND calls ${call})
  endforeach()
  list(REMOVE_DUPLICATES calls)
  list(JOIN calls "\n" calls)
  set(file ${PROJECT_BINARY_DIR}/package/${name}-dependencies.cmake)
  file(WRITE ${file} "${calls}\n")
  install(FILES ${file} DESTINATION ${package_dir})
endfunction()

get_property(components GLOBAL PROPERTY PARTINGEST_COMPONENTS)
foreach(component IN LISTS components)
  partingest_install_component(${component})
endforeach()
install(DIRECTORY include/ TYPE INCLUDE)

set(version_file ${PROJECT_BINARY_DIR}/package/partingest-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)
install(FILES cmake/partingest-config.cmake cmake/Libraries.cmake ${version_file}
        DESTINATION ${package_dir})

if(TARGET partingest_cli)
  set_target_properties(partingest_cli PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS partingest_cli)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME
      partingest-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
  include(CPack)
endif()
