# The isobit command: build/PRESET/isobit, or under Emscripten a module that node/isobit.mjs runs.

add_subdirectory(image)
add_subdirectory(audio)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/((audio|image)/[a-z_]+|io/[a-z]+_(native|posix|wasm|windows))\\.c$")
add_executable(isobit_cli ${sources})
isobit_compile(isobit_cli)
target_link_libraries(isobit_cli PRIVATE isobit isobit_audio isobit_image m)
isobit_use_header(isobit_cli JSMN jsmn.h "take no labels in JSON")
set_target_properties(isobit_cli PROPERTIES OUTPUT_NAME isobit
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(EMSCRIPTEN)
  if(ISOBIT_WASM_SIMD)
    set_target_properties(isobit_cli PROPERTIES OUTPUT_NAME isobit-cli SUFFIX .wasm)
  else()
    set_target_properties(isobit_cli PROPERTIES OUTPUT_NAME isobit-cli-scalar SUFFIX .wasm)
  endif()
  target_sources(isobit_cli PRIVATE io/host_wasm.c)
  target_compile_options(isobit_cli PRIVATE -Os)
  # bindings/js/wasm raises -O1 to the library's level for the SIMD module, which `bench` times.
  target_link_options(isobit_cli PRIVATE -O1 -sSTANDALONE_WASM -sERROR_ON_UNDEFINED_SYMBOLS=0
    -sWARN_ON_UNDEFINED_SYMBOLS=0 -sALLOW_MEMORY_GROWTH -sMAXIMUM_MEMORY=4GB -sTOTAL_STACK=1MB
    # The package's build marks this memory as shared, and node/isobit.mjs creates it.
    -sIMPORTED_MEMORY -sINITIAL_MEMORY=4MB LINKER:--export=malloc)
elseif(WIN32)
  target_sources(isobit_cli PRIVATE io/host_native.c io/signals_native.c
                 io/console_windows.c io/paths_windows.c io/system_windows.c)
  # It starts in console_windows.c, and needs none of MinGW's DLLs beside it.
  set_source_files_properties(main.c PROPERTIES COMPILE_DEFINITIONS main=portable_main)
  target_link_options(isobit_cli PRIVATE -municode -static)
else()
  target_sources(isobit_cli PRIVATE io/host_native.c io/signals_native.c io/system_posix.c)
endif()
