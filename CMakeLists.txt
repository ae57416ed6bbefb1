cmake_minimum_required(VERSION 3.21)

file(STRINGS include/isobit/base.h version_line REGEX "define ISOBIT_VERSION ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(isobit VERSION ${version} LANGUAGES C
        DESCRIPTION "Neural-network kernels with the same bits on every target")

option(ISOBIT_CLI "Build the isobit command" ${PROJECT_IS_TOP_LEVEL})
option(ISOBIT_INSTALL "Add isobit to cmake --install" ${PROJECT_IS_TOP_LEVEL})
option(ISOBIT_TESTS "Build the tests and development tools" OFF)
option(ISOBIT_WERROR "Treat warnings as errors" OFF)
option(ISOBIT_WASM_SIMD "Under Emscripten, use SIMD128 rather than scalar code" ON)
option(ISOBIT_EMULATE_AVX512 "Run the avx512 backend on SIMDe, to test it on other CPUs" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(cmake/compile.cmake)
include(cmake/library.cmake)
target_link_libraries(isobit PUBLIC m)  # Only until the math kernels land.

if(ISOBIT_CLI AND EXISTS ${PROJECT_SOURCE_DIR}/src/cli/CMakeLists.txt)
  add_subdirectory(src/cli)
endif()
if(EMSCRIPTEN AND PROJECT_IS_TOP_LEVEL AND EXISTS ${PROJECT_SOURCE_DIR}/bindings/js/wasm/CMakeLists.txt)
  add_subdirectory(bindings/js/wasm)
endif()
if(ISOBIT_INSTALL)
  include(cmake/install.cmake)
endif()
if(ISOBIT_TESTS)
  enable_testing()
  add_subdirectory(tests/native)
  if(ISOBIT_INSTALL AND NOT CMAKE_CROSSCOMPILING)
    add_subdirectory(tests/package)
  endif()
endif()
