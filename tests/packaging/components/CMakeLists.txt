# Finds the installed COMPONENTS and links every object file of them, so that a dependency which the
# package fails to declare shows as an undefined symbol. Each of HEADERS is compiled on its own.
cmake_minimum_required(VERSION 3.25)
project(components LANGUAGES CXX)

# Any later release serves a project that asks for an earlier one.
find_package(partingest 0.0 REQUIRED COMPONENTS ${COMPONENTS} OPTIONAL_COMPONENTS no_such_component)
if(partingest_no_such_component_FOUND)
  message(FATAL_ERROR "found a component that does not exist")
endif()

file(CONFIGURE OUTPUT main.cc CONTENT "int main() {}\n")
add_executable(components ${PROJECT_BINARY_DIR}/main.cc)
list(TRANSFORM COMPONENTS PREPEND partingest:: OUTPUT_VARIABLE targets)
target_link_libraries(components PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,${targets}>)
set_target_properties(components PROPERTIES LINK_LIBRARY_OVERRIDE "WHOLE_ARCHIVE;${targets}")

add_library(headers OBJECT ${PROJECT_BINARY_DIR}/main.cc)
target_link_libraries(headers PRIVATE ${targets})
target_compile_options(headers PRIVATE -fsyntax-only)
set_target_properties(headers PROPERTIES CXX_COMPILER_LAUNCHER "")
foreach(header IN LISTS HEADERS)
  file(CONFIGURE OUTPUT ${header}.cc CONTENT "#include <${header}>\n")
  target_sources(headers PRIVATE ${PROJECT_BINARY_DIR}/${header}.cc)
endforeach()
