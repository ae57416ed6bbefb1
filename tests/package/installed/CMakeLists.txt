cmake_minimum_required(VERSION 3.21)
project(installed_user C CXX)

find_package(isobit 0.2 REQUIRED)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CXX_STANDARD 11)
# Headers of imported targets are otherwise exempt from warnings.
set(CMAKE_NO_SYSTEM_FROM_IMPORTED ON)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Werror)

add_subdirectory(${SOURCE}/examples/c examples)

add_executable(classify_shared ${SOURCE}/examples/c/classify.c)
target_link_libraries(classify_shared PRIVATE isobit::shared)

file(GLOB programs ${MANUAL}/*.c)
foreach(program IN LISTS programs)
  get_filename_component(name ${program} NAME_WE)
  add_executable(${name} ${program})
  target_link_libraries(${name} PRIVATE isobit::shared)
endforeach()

# Each header stands alone in C++, and the umbrella header leaves none out.
add_executable(from_cpp from_cpp.cpp)
target_link_libraries(from_cpp PRIVATE isobit::isobit)
file(GLOB headers RELATIVE ${SOURCE}/include ${SOURCE}/include/isobit/*.h)
file(READ ${SOURCE}/include/isobit/isobit.h umbrella)
foreach(header IN LISTS headers)
  file(WRITE ${PROJECT_BINARY_DIR}/${header}.cpp "#include <${header}>\n")
  target_sources(from_cpp PRIVATE ${PROJECT_BINARY_DIR}/${header}.cpp)
  if(NOT header STREQUAL "isobit/isobit.h" AND NOT umbrella MATCHES ${header})
    message(FATAL_ERROR "isobit.h does not include ${header}")
  endif()
endforeach()
