# Every NAME_test.c here is one ctest test, run from the repository's root. Sources in support/ are
# linked into each, and those in per_backend/ too, compiled once per backend.

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(test_support STATIC check.c ${support_sources} ${PROJECT_SOURCE_DIR}/src/cli/io/npy.c)
isobit_compile(test_support)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC isobit m)

file(GLOB per_backend_sources CONFIGURE_DEPENDS per_backend/*.c)
if(per_backend_sources)
  foreach(backend IN LISTS ISOBIT_BACKENDS)
    isobit_add_backend_objects(test_${backend} ${backend} ${per_backend_sources})
    target_include_directories(test_${backend} PRIVATE .)
    target_sources(test_support PRIVATE $<TARGET_OBJECTS:test_${backend}>)
  endforeach()
endif()

file(GLOB test_sources CONFIGURE_DEPENDS *_test.c)
foreach(source IN LISTS test_sources)
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  isobit_compile(${name})
  target_link_libraries(${name} PRIVATE test_support)
  if(EMSCRIPTEN)
    set(environment ${CMAKE_CURRENT_SOURCE_DIR}/support/environment.js)
    target_link_options(${name} PRIVATE -sNODERAWFS -sALLOW_MEMORY_GROWTH -sTOTAL_STACK=1MB
                        --pre-js=${environment})
    # Under the root package.json, Node would read a .js file as an ES module.
    set_target_properties(${name} PROPERTIES SUFFIX .cjs LINK_DEPENDS ${environment})
  elseif(WIN32)
    target_link_options(${name} PRIVATE -static)
  endif()
  add_test(NAME ${name} COMMAND ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endforeach()

# qemu's default CPU has the dot product instructions, so cover the CPUs without them too.
if(CMAKE_CROSSCOMPILING AND ISOBIT_AARCH64)
  add_test(NAME conv_test_armv8_0 COMMAND conv_test)
  set_tests_properties(conv_test_armv8_0 PROPERTIES ENVIRONMENT QEMU_CPU=cortex-a53)
endif()

file(CONFIGURE OUTPUT libm_user.c CONTENT "#include <math.h>\nfloat f(float x) { return expf(x); }\n")
add_library(libm_user STATIC ${CMAKE_CURRENT_BINARY_DIR}/libm_user.c)
add_test(NAME no_libm
         COMMAND ${CMAKE_COMMAND} -DNM=${CMAKE_NM} -DLIBRARY=$<TARGET_FILE:isobit>
                 -DCONTROL=$<TARGET_FILE:libm_user> -P ${CMAKE_CURRENT_SOURCE_DIR}/no_libm.cmake)

if(WIN32 AND ISOBIT_X86_64 AND CMAKE_C_COMPILER_ID STREQUAL GNU AND ISOBIT_CLI AND ISOBIT_INSTALL)
  add_test(NAME windows_binaries
           COMMAND ${CMAKE_COMMAND} -DOBJDUMP=${CMAKE_OBJDUMP} -DDLL=$<TARGET_FILE:isobit_shared>
                   -DPROGRAM=$<TARGET_FILE:isobit_cli>
                   -P ${CMAKE_CURRENT_SOURCE_DIR}/windows_binaries.cmake)
endif()
