# The C package as its users meet it. Each test is a script that works outside the checkout.

foreach(name IN ITEMS installed fetched)
  add_test(NAME package_${name}
           COMMAND ${CMAKE_COMMAND} -DSOURCE=${PROJECT_SOURCE_DIR} -DBUILD=${PROJECT_BINARY_DIR}
                   -DCC=${CMAKE_C_COMPILER} -DNM=${CMAKE_NM} -DGENERATOR=${CMAKE_GENERATOR}
                   -DLIBDIR=${CMAKE_INSTALL_LIBDIR} -P ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cmake)
endforeach()

# The tests above build the examples. This puts them in the compile database, for the linters.
add_subdirectory(${PROJECT_SOURCE_DIR}/examples/c examples EXCLUDE_FROM_ALL)
