# The standalone modules of the JavaScript package, with no Emscripten glue: isobit.wasm, and
# kernels.wasm, which leaves models out. The threaded build is either of them over shared memory.
# image.wasm and audio.wasm are the decoders, and structs.wasm serves only the build.

set(export_list ${CMAKE_CURRENT_SOURCE_DIR}/../src/core/exports.ts)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${export_list})
file(READ ${export_list} export_source)

# The methods of an interface in exports.ts, as the linker names them.
function(isobit_read_exports interface result)
  string(REGEX MATCH "interface ${interface} [^}]*" body "${export_source}")
  string(REGEX MATCHALL "\n  [a-z][a-z_0-9]*\\(" names "${body}")
  list(TRANSFORM names REPLACE "\n  (.*)\\(" "_\\1")
  set(${result} ${names} PARENT_SCOPE)
endfunction()

# Some packagings of Emscripten bring a Binaryen that is too old to optimise their own output.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_LINK_OPTIONS -O2 -sSTANDALONE_WASM -sMALLOC=dlmalloc -sALLOW_MEMORY_GROWTH)
check_c_source_compiles("int main(void) { return 0; }" ISOBIT_BINARYEN_WORKS)
if(ISOBIT_BINARYEN_WORKS)
  # The module is larger than with -O2, but compresses better. V8 optimises a function between
  # calls, so a kernel must not vanish into its one long caller.
  set(optimisation -O3 -sBINARYEN_EXTRA_PASSES=--one-caller-inline-max-function-size=0)
else()
  # Asking for any pass would start Binaryen.
  set(optimisation -O1)
  message(WARNING "This Emscripten's Binaryen does not work, so the modules will be larger.")
endif()

if(ISOBIT_WASM_SIMD AND TARGET isobit_cli)
  target_link_options(isobit_cli PRIVATE ${optimisation})
endif()

if(ISOBIT_WASM_SIMD)
  set(CMAKE_REQUIRED_FLAGS "-msimd128 -mrelaxed-simd -Werror=implicit-function-declaration")
  set(CMAKE_REQUIRED_LINK_OPTIONS "")
  check_c_source_compiles([[
    #include <wasm_simd128.h>
    volatile v128_t v;
    int main(void) { v = wasm_i32x4_relaxed_dot_i8x16_i7x16_add(v, v, v); }]] ISOBIT_HAS_RELAXED_DOT)
endif()

function(isobit_add_module name source library)
  list(JOIN ARGN "," exports)
  set(target isobit_js_${name})
  add_executable(${target} ${source})
  isobit_compile(${target})
  target_link_libraries(${target} PRIVATE ${library})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX .wasm C_EXTENSIONS ON)
  target_link_options(${target} PRIVATE
    --no-entry -sSTANDALONE_WASM -sEXPORTED_FUNCTIONS=${exports} -sFILESYSTEM=0 -sTOTAL_STACK=256KB
    # Unlike the smaller emmalloc, it extends a free block at the end of memory.
    -sMALLOC=dlmalloc
    # bindings/js/src/core/memory.ts creates a memory of these limits.
    -sIMPORTED_MEMORY -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=1MB -sMAXIMUM_MEMORY=2GB
    # The linker would otherwise insist on a JavaScript library for the glue's own imports.
    -sERROR_ON_UNDEFINED_SYMBOLS=0 -sWARN_ON_UNDEFINED_SYMBOLS=0
    ${optimisation})
endfunction()

isobit_read_exports(KernelExports kernel_exports)
isobit_read_exports(ModelExports model_exports)
# Linked in the order of their sources, like code lies together and compresses better.
add_library(isobit_in_order INTERFACE)
if(ISOBIT_HAS_RELAXED_DOT)
  # These replace the library's, which has no relaxed instruction.
  set(relaxed_sources wasm_simd/gemm_i8dot.c core/kernels/matmul/kernels.c)
  list(TRANSFORM relaxed_sources PREPEND ${PROJECT_SOURCE_DIR}/src/)
  isobit_add_backend_objects(isobit_relaxed wasm_simd ${relaxed_sources})
  target_compile_options(isobit_relaxed PRIVATE -mrelaxed-simd -fno-unroll-loops)
  target_sources(isobit_in_order INTERFACE
    "$<FILTER:${ISOBIT_OBJECTS},EXCLUDE,/kernels/matmul/>"
    "$<FILTER:$<FILTER:${ISOBIT_OBJECTS},INCLUDE,/kernels/matmul/>,EXCLUDE,/matmul/kernels.c>"
    $<TARGET_OBJECTS:isobit_relaxed>)
else()
  target_sources(isobit_in_order INTERFACE ${ISOBIT_OBJECTS})
endif()
target_include_directories(isobit_in_order INTERFACE ${PROJECT_SOURCE_DIR}/include)
isobit_add_module(isobit glue.c isobit_in_order ${kernel_exports} ${model_exports})
isobit_add_module(kernels glue.c isobit ${kernel_exports})
target_compile_definitions(isobit_js_isobit PRIVATE JS_HAS_MODELS=1
                           $<$<BOOL:${ISOBIT_HAS_RELAXED_DOT}>:JS_HAS_RELAXED_DOT>)
target_compile_definitions(isobit_js_kernels PRIVATE JS_HAS_MODELS=0)

isobit_add_module(structs structs.c "" _declare_structs)
if(TARGET isobit_image)
  isobit_read_exports(DecoderExports decoder_exports)
  isobit_add_module(image decoder.c isobit_image ${decoder_exports})
  isobit_read_exports(AudioExports audio_exports)
  isobit_add_module(audio audio_decoder.c isobit_audio ${audio_exports})
endif()
# Those three are needed only without SIMD, as they then run on every engine.
foreach(target isobit_js_structs isobit_js_image isobit_js_audio)
  if(ISOBIT_WASM_SIMD AND TARGET ${target})
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
endforeach()
