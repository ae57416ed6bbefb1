# The two programs behind `npm run sweep`. Neither is built by default.

function(add_sweep_program name)
  add_executable(${name} EXCLUDE_FROM_ALL worker.c ${ARGN})
  isobit_compile(${name})
  target_link_libraries(${name} PRIVATE isobit)
  target_compile_options(${name} PRIVATE -O3 -fno-trapping-math)
  if(EMSCRIPTEN)
    set_target_properties(${name} PROPERTIES SUFFIX .cjs)
    target_link_options(${name} PRIVATE -O2 -sNODERAWFS -sTOTAL_STACK=1MB)
  elseif(NOT CMAKE_CROSSCOMPILING)
    target_compile_options(${name} PRIVATE -march=native)
  endif()
endfunction()

add_sweep_program(sweep_digest digest.c)

if(NOT CMAKE_CROSSCOMPILING)
  add_sweep_program(sweep_judge judge.c expected.c filter.c oracle.c plain_reference.c)
  target_link_libraries(sweep_judge PRIVATE mpfr gmp sleef m)
endif()
