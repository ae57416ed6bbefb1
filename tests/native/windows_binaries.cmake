# What running them cannot show of the DLL and of PROGRAM: that they need only Windows' own DLLs,
# export only the API, and move no wide vector as if the stack were aligned for it.
cmake_minimum_required(VERSION 3.21)

function(dump result)
  execute_process(COMMAND ${OBJDUMP} ${ARGN} OUTPUT_VARIABLE listing COMMAND_ERROR_IS_FATAL ANY)
  set(${result} "${listing}" PARENT_SCOPE)
endfunction()

foreach(file IN ITEMS ${DLL} ${PROGRAM})
  dump(headers --private-headers ${file})
  string(REGEX MATCHALL "DLL Name: [^\r\n]+" needed "${headers}")
  if(NOT needed MATCHES KERNEL32 OR needed MATCHES "Name: lib")
    message(FATAL_ERROR "${file} needs: ${needed}")
  endif()
endforeach()

dump(headers --private-headers ${DLL})
if(NOT headers MATCHES " isobit_model_load\r?\n" OR headers MATCHES " (isb|pthread)_[a-z_]+\r?\n")
  message(FATAL_ERROR "the DLL should export the API alone:\n${headers}")
endif()

dump(code --disassemble --no-show-raw-insn ${DLL})
if(NOT code MATCHES "vmovups +%ymm")
  message(FATAL_ERROR "${OBJDUMP} shows no AVX code in ${DLL}")
endif()
if(code MATCHES "vmov(ap[sd]|dqa[0-9]*) +(%[yz]mm[0-9]+,[^%\n]*\\(|[^%\n]*\\([^\n]*%[yz]mm)[^\n]*")
  message(FATAL_ERROR "this needs an alignment that the stack may lack: ${CMAKE_MATCH_0}")
endif()
