# Programs and scripts written against each release, in a folder for each. They stand for code that
# users have and we cannot edit, so when one fails, change the product and not the test. A new
# release adds a folder and leaves the earlier ones alone.
file(GLOB releases CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(release IN LISTS releases)
  cmake_path(GET release PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
