# Fails if LIBRARY imports a function of the C maths library, whose results differ between systems.
# CONTROL does import one, which shows that this script can tell on this target.
cmake_minimum_required(VERSION 3.21)

string(JOIN "|" names
       "a?(sin|cos|tan)h?" atan2 sincos "exp(2|10|m1)?" "log(2|10|1p|b)?" ilogb pow sqrt cbrt hypot
       erfc? "[lt]gamma" floor ceil trunc "l?l?round" roundeven "l?l?rint" nearbyint fabs copysign
       fma fmin fmax fdim fmod remainder remquo modf frexp ldexp "scalbl?n" nextafter nexttoward nan)

function(find_imports file result)
  execute_process(COMMAND ${NM} --undefined-only ${file} OUTPUT_VARIABLE listing
                  COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "[^ \n]+\n" imports "${listing}")
  list(TRANSFORM imports STRIP)
  list(FILTER imports INCLUDE REGEX "^_*(${names})[fl]?$")
  set(${result} ${imports} PARENT_SCOPE)
endfunction()

find_imports(${CONTROL} found)
if(NOT found)
  message(FATAL_ERROR "${NM} did not show the control's import of expf")
endif()
find_imports(${LIBRARY} found)
if(found)
  message(FATAL_ERROR "${LIBRARY} imports from libm: ${found}")
endif()
