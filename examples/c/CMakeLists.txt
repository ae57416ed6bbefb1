# cmake -S examples/c -B build/examples -DCMAKE_PREFIX_PATH=PREFIX, once isobit is installed there.
# sneaker.pgm is an image from Fashion-MNIST: see models/README.md for its credit and licence.
cmake_minimum_required(VERSION 3.21)
project(isobit_examples C)

if(NOT TARGET isobit::isobit)
  find_package(isobit REQUIRED)
endif()

add_executable(classify classify.c)
target_link_libraries(classify PRIVATE isobit::isobit)

find_path(PTHREADPOOL_HEADERS pthreadpool.h)
find_library(PTHREADPOOL_LIBRARY pthreadpool)
if(PTHREADPOOL_HEADERS AND PTHREADPOOL_LIBRARY)
  add_executable(own_threads own_threads.c)
  target_include_directories(own_threads SYSTEM PRIVATE ${PTHREADPOOL_HEADERS})
  target_link_libraries(own_threads PRIVATE isobit::isobit ${PTHREADPOOL_LIBRARY})
else()
  message(STATUS "pthreadpool was not found, so its example is left out")
endif()
