# find_package(isobit) defines isobit::isobit, the static library, and isobit::shared.

if(NOT EMSCRIPTEN)
  include(CMakeFindDependencyMacro)
  find_dependency(Threads)
endif()
include(${CMAKE_CURRENT_LIST_DIR}/isobit-targets.cmake)
