# The Python package. The target partingest_python leaves it in python/partingest of the build.

find_package(Python 3.12 REQUIRED COMPONENTS Interpreter Development.Module Development.SABIModule)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# What the package shares with the command.
add_library(partingest_python_shared OBJECT ../cli/adapters.cc ../cli/open_inventory.cc)
partingest_library_code(partingest_python_shared)
partingest_bundle_adapters(partingest_python_shared)
target_include_directories(partingest_python_shared PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(partingest_python_shared PRIVATE partingest::core absl::strings fmt::fmt)

nanobind_add_module(partingest_python STABLE_ABI NOMINSIZE PROTECT_STACK NB_SUPPRESS_WARNINGS
                    NB_DOMAIN partingest)
set_target_properties(nanobind-static-abi3 PROPERTIES UNITY_BUILD OFF)
partingest_configure(partingest_python)
partingest_sources(partingest_python native)
partingest_bundle_adapters(partingest_python)
target_include_directories(partingest_python PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(partingest_python PRIVATE PARTINGEST_VERSION="${PROJECT_VERSION}")
target_link_libraries(partingest_python PRIVATE partingest_python_shared partingest::core absl::cleanup
                                                absl::int128 absl::strings nlohmann_json::nlohmann_json)
# The module exports only its entry point. It finds its libraries by RUNPATH, because an RPATH would
# come second to the one that the interpreter may have.
target_link_options(partingest_python PRIVATE LINKER:--exclude-libs,ALL LINKER:--enable-new-dtags)

set(package ${CMAKE_CURRENT_BINARY_DIR}/partingest)
set_target_properties(partingest_python PROPERTIES OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package}
                                                   INSTALL_RPATH_USE_LINK_PATH ON)
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} partingest/*.py*)
list(APPEND files partingest/py.typed)
foreach(file IN LISTS files)
  add_custom_command(
    OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/${file} DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/${file}
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${file})
endforeach()
list(TRANSFORM files PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
add_custom_target(partingest_python_files DEPENDS ${files})
add_dependencies(partingest_python partingest_python_files)

if(SKBUILD)
  install(TARGETS partingest_python LIBRARY DESTINATION partingest COMPONENT python)
endif()
