# The core's layers. Each may include only those before it, which tests/layers checks.
set(layers base model format source state engine services)

set(core_libraries
    absl::cleanup absl::cord absl::flat_hash_map absl::flat_hash_set absl::strings fmt::fmt
    nlohmann_json::nlohmann_json OpenSSL::Crypto simdjson::simdjson Snappy::snappy PkgConfig::isal
    PkgConfig::archive PkgConfig::lzma PkgConfig::zstd)
if(TARGET Library::iconv)
  list(APPEND core_libraries Library::iconv)
endif()
set(public_libraries absl::function_ref absl::status absl::statusor absl::time Threads::Threads)

partingest_library(core)
target_include_directories(partingest_core PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(partingest_core PUBLIC ${public_libraries} PRIVATE ${core_libraries})

foreach(layer IN LISTS layers)
  set(target partingest_layer_${layer})
  file(GLOB_RECURSE folders LIST_DIRECTORIES true CONFIGURE_DEPENDS RELATIVE
       ${CMAKE_CURRENT_SOURCE_DIR} ${layer}/*)
  list(FILTER folders EXCLUDE REGEX "\\.")
  add_library(${target} OBJECT EXCLUDE_FROM_ALL)
  partingest_library_code(${target} ${layer} ${folders})
  partingest_instrument(${target})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE ${public_libraries} ${core_libraries})
  target_sources(partingest_core PRIVATE $<TARGET_OBJECTS:${target}>)
endforeach()
