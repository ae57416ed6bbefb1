# The backends of this target, and how isobit's own sources are compiled.

if(NOT CMAKE_C_COMPILER_ID MATCHES "GNU|Clang" OR MSVC)
  message(FATAL_ERROR "isobit needs gcc or clang. On Windows, use MinGW-w64 with -G Ninja.")
endif()
if(CMAKE_OSX_ARCHITECTURES MATCHES ";" OR CMAKE_C_FLAGS MATCHES "-arch +arm64.*-arch +x86|-arch +x86.*-arch +arm64")
  message(FATAL_ERROR "isobit has different backends on each CPU, so build it once for each "
                      "architecture, and join the results with `lipo -create`.")
endif()

# Ask the compiler, as src/core/base/backend.h does: CMAKE_SYSTEM_PROCESSOR can name the host.
include(CheckSymbolExists)
if(EMSCRIPTEN)
  if(ISOBIT_WASM_SIMD)
    set(ISOBIT_BACKENDS wasm_simd)
  else()
    set(ISOBIT_BACKENDS scalar)
  endif()
else()
  check_symbol_exists(__x86_64__ "" ISOBIT_X86_64)
  check_symbol_exists(__aarch64__ "" ISOBIT_AARCH64)
  set(ISOBIT_BACKENDS scalar)
  if(ISOBIT_X86_64)
    list(APPEND ISOBIT_BACKENDS sse avx2 avx512)
  elseif(ISOBIT_AARCH64)
    list(APPEND ISOBIT_BACKENDS neon)
  endif()
endif()

set(ISOBIT_FLAGS_sse -msse4.1)
set(ISOBIT_FLAGS_avx2 -mavx2 -mfma -mf16c) # Every CPU with AVX2 and FMA has F16C.
set(ISOBIT_FLAGS_avx512 -mavx512f -mavx512bw -mavx512dq -mavx512vl -mfma)
if(ISOBIT_EMULATE_AVX512)
  set(ISOBIT_FLAGS_avx512 -mavx2 -mfma -mf16c -Wno-psabi)
else()
  set_property(SOURCE src/avx512/gemm_i8dot.c PROPERTY COMPILE_OPTIONS -mavx512vnni)
endif()
set_property(SOURCE src/neon/gemm_i8dot.c src/neon/block_i8dot.c
             PROPERTY COMPILE_OPTIONS -march=armv8.2-a+dotprod)

# These options follow the user's own flags on the command line, so they win.
function(isobit_compile target)
  set_target_properties(${target} PROPERTIES C_STANDARD 11 C_EXTENSIONS OFF
                        C_VISIBILITY_PRESET hidden)
  target_include_directories(${target} PRIVATE ${isobit_SOURCE_DIR}/include ${isobit_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE ISB_CONTRACTION_IS_OFF)
  target_compile_options(${target} PRIVATE
    -ffp-contract=off -fno-fast-math -fno-math-errno -ffunction-sections -fdata-sections
    "SHELL:-include \"${isobit_SOURCE_DIR}/src/core/base/compiler.h\""
    -Wall -Wextra -Wshadow -Wvla -Wstrict-prototypes $<$<BOOL:${ISOBIT_WERROR}>:-Werror>)
  if(WIN32 AND ISOBIT_X86_64 AND CMAKE_C_COMPILER_ID STREQUAL GNU)
    # On Win64, gcc aligns the stack to 16 bytes but spills wider vectors with aligned moves
    # (gcc bug 54412). The assembler can make those unaligned, from binutils 2.38 on.
    target_compile_options(${target} PRIVATE -Wa,-muse-unaligned-vector-move)
  endif()
  if(ISOBIT_EMULATE_AVX512)
    target_compile_definitions(${target} PRIVATE ISOBIT_EMULATE_AVX512)
  endif()
  if(NOT EMSCRIPTEN)
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  elseif(ISOBIT_WASM_SIMD)
    # Every engine that has SIMD has the other two.
    target_compile_options(${target} PRIVATE -msimd128 -mbulk-memory -mnontrapping-fptoint)
  endif()
endfunction()

# An object library of sources written against the vector vocabulary, compiled for one backend.
function(isobit_add_backend_objects target backend)
  add_library(${target} OBJECT ${ARGN})
  isobit_compile(${target})
  target_include_directories(${target} PRIVATE ${isobit_SOURCE_DIR}/src/${backend})
  target_compile_definitions(${target} PRIVATE ISB_BACKEND_ID=${backend})
  target_compile_options(${target} PRIVATE ${ISOBIT_FLAGS_${backend}})
endfunction()
