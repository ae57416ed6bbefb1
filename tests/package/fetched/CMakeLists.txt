cmake_minimum_required(VERSION 3.21)
project(fetching_user C)

include(FetchContent)
FetchContent_Declare(isobit GIT_REPOSITORY ${URL} GIT_TAG main)
FetchContent_MakeAvailable(isobit)

add_subdirectory(${SOURCE}/examples/c examples)

# The tests' own reference arithmetic does need IEEE's rules, from the start of the process.
set(tests ${SOURCE}/tests/native)
add_executable(same_bits ${tests}/check.c ${tests}/support/pages.c ${tests}/support/operator_checks.c
               ${tests}/functions_golden_test.c ${tests}/operators_golden_test.c
               ${tests}/operators_test.c)
isobit_compile(same_bits)
target_compile_options(same_bits PRIVATE -O1)
target_include_directories(same_bits PRIVATE ${tests})
target_link_options(same_bits PRIVATE -fno-fast-math)
target_link_libraries(same_bits PRIVATE isobit::isobit m)
