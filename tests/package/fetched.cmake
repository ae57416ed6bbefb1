# Fetches the library from a local git URL into a project with the boldest flags a user might have.
# The same bits must come out.
include(${CMAKE_CURRENT_LIST_DIR}/common.cmake)

# Only what a C user needs, as it is in the working tree.
set(repository ${work}/isobit)
file(COPY ${SOURCE}/CMakeLists.txt ${SOURCE}/cmake ${SOURCE}/include ${SOURCE}/src
     DESTINATION ${repository})
unset(ENV{GIT_DIR})
unset(ENV{GIT_INDEX_FILE})
set(git git -C ${repository} -c user.name=test -c user.email=test@example.invalid
        -c commit.gpgsign=false)
run(${git} init --initial-branch=main)
run(${git} add --all)
run(${git} commit --message "A copy to fetch")

build_project(${CMAKE_CURRENT_LIST_DIR}/fetched ${work}/build -DSOURCE=${SOURCE}
              -DURL=file://${repository} "-DCMAKE_C_FLAGS=-O3 -march=native -ffast-math")
expect_sneaker(${work}/build/examples/classify)
run(${work}/build/same_bits)

# A build of the user's own making, which does not turn fast math off again, must not compile.
execute_process(COMMAND ${CC} -ffast-math -fsyntax-only src/core/base/compiler.h
                WORKING_DIRECTORY ${SOURCE} ERROR_VARIABLE complaints)
if(NOT complaints MATCHES "isobit needs IEEE arithmetic")
  message(FATAL_ERROR "-ffast-math was not refused: ${complaints}")
endif()

file(REMOVE_RECURSE ${work})
