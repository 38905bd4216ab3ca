file(GLOB sources CONFIGURE_DEPENDS *_bench.cc)
find_package(benchmark CONFIG QUIET)
if(NOT sources OR NOT benchmark_FOUND)
  return()
endif()

add_executable(partingest_bench ${sources})
partingest_configure(partingest_bench)
target_include_directories(partingest_bench PRIVATE ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/testing
                                                    ${PROJECT_SOURCE_DIR}/tests)
list(TRANSFORM partingest_adapters PREPEND partingest:: OUTPUT_VARIABLE adapters)
target_link_libraries(partingest_bench PRIVATE partingest::testing ${adapters}
                                               benchmark::benchmark_main fmt::fmt PkgConfig::isal)

add_library(partingest_lock_meter MODULE lock_meter.cc)
target_link_libraries(partingest_lock_meter PRIVATE ${CMAKE_DL_LIBS})

if(TARGET partingest::local AND TARGET partingest::sqlite)
  add_executable(partingest_function_sink function_sink.cc)
  partingest_configure(partingest_function_sink)
  target_link_libraries(partingest_function_sink PRIVATE partingest::local partingest::sqlite)
endif()
