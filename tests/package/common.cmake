# Helpers for the scripts here. `work` is an empty directory, which a script removes if it passes.
cmake_minimum_required(VERSION 3.21)

execute_process(COMMAND mktemp -d OUTPUT_VARIABLE work OUTPUT_STRIP_TRAILING_WHITESPACE
                COMMAND_ERROR_IS_FATAL ANY)

# Runs a command from the repository's root, and leaves what it printed in `output`.
function(run)
  execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${SOURCE} RESULT_VARIABLE result
                  OUTPUT_VARIABLE printed ERROR_VARIABLE complaints)
  if(NOT result EQUAL 0)
    message(FATAL_ERROR "${ARGN}\nfailed (${result}):\n${printed}${complaints}")
  endif()
  set(output "${printed}" PARENT_SCOPE)
endfunction()

function(expect_output expected)
  run(${ARGN})
  if(NOT output STREQUAL expected)
    message(FATAL_ERROR "${ARGN}\nprinted:\n${output}instead of:\n${expected}")
  endif()
endfunction()

function(build_project source binary)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  run(${CMAKE_COMMAND} -S ${source} -B ${binary} -G ${GENERATOR} -DCMAKE_C_COMPILER=${CC} ${ARGN})
  run(${CMAKE_COMMAND} --build ${binary} --parallel ${cores})
endfunction()

# The expected score is LiteRT's, from models/fashion/sneaker-1.out0.npy.
function(expect_sneaker program)
  expect_output("class 7, score 0.96484375\n" ${program} models/fashion/model.tflite examples/c/sneaker.pgm)
endfunction()
