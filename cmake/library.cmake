# The library: src/core once, and src/core/kernels once per backend.

file(GLOB_RECURSE kernel_sources CONFIGURE_DEPENDS src/core/kernels/*.c)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS src/core/*.c)
list(REMOVE_ITEM core_sources ${kernel_sources})

add_library(isobit_core OBJECT ${core_sources})
isobit_compile(isobit_core)
if(EMSCRIPTEN)
  # Outside the kernels, download size matters more than speed, and most of all outside their callers.
  target_compile_options(isobit_core PRIVATE -Oz)
  file(GLOB_RECURSE busy_sources CONFIGURE_DEPENDS src/core/compute/*.c src/core/precise/*.c)
  set_source_files_properties(${busy_sources} PROPERTIES COMPILE_OPTIONS -Os)
endif()
set(ISOBIT_OBJECTS $<TARGET_OBJECTS:isobit_core>)

foreach(backend IN LISTS ISOBIT_BACKENDS)
  file(GLOB own_sources CONFIGURE_DEPENDS src/${backend}/*.c)
  isobit_add_backend_objects(isobit_${backend} ${backend} ${kernel_sources} ${own_sources})
  list(APPEND ISOBIT_OBJECTS $<TARGET_OBJECTS:isobit_${backend}>)
  if(EMSCRIPTEN)
    # The kernels mark the loops that gain from it, and an engine unrolls others as it sees fit.
    target_compile_options(isobit_${backend} PRIVATE -fno-unroll-loops)
  endif()
  # A project that names no build type would otherwise get kernels many times slower.
  if(NOT CMAKE_C_FLAGS MATCHES "(^| )-O")
    target_compile_options(isobit_${backend} PRIVATE $<$<CONFIG:>:-O2>)
  endif()
endforeach()

function(isobit_add_library target kind export_name)
  add_library(${target} ${kind} ${ISOBIT_OBJECTS})
  add_library(isobit::${export_name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME isobit EXPORT_NAME ${export_name})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
  if(NOT EMSCRIPTEN)
    find_package(Threads REQUIRED)
    target_link_libraries(${target} PRIVATE Threads::Threads)
  endif()
endfunction()

# Windows has no symbol visibility, and the static library shares the DLL's objects. So the DLL's
# exports are listed from the headers.
function(isobit_export_api target)
  file(GLOB headers CONFIGURE_DEPENDS include/isobit/*.h)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(lines EXPORTS)
  foreach(header IN LISTS headers)
    file(READ ${header} text)
    string(REGEX MATCHALL "\nISOBIT_API [^(]+" names "${text}")
    list(TRANSFORM names REPLACE ".*[ *\n]" "")
    list(APPEND lines ${names})
  endforeach()
  list(JOIN lines "\n" content)
  file(CONFIGURE OUTPUT isobit.def CONTENT "${content}\n")
  target_sources(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/isobit.def)
endfunction()

isobit_add_library(isobit STATIC isobit)

if(NOT EMSCRIPTEN)
  isobit_add_library(isobit_shared SHARED shared)
  # Before 1.0, each minor version has its own ABI.
  set_target_properties(isobit_shared PROPERTIES VERSION ${PROJECT_VERSION}
                        SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(WIN32)
    isobit_export_api(isobit_shared)
    # The DLL then needs none of MinGW's beside it.
    target_link_options(isobit_shared PRIVATE -static)
  endif()
  if(NOT ISOBIT_INSTALL)
    set_target_properties(isobit_shared PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endif()
