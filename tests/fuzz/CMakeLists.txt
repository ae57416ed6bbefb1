# libFuzzer targets, built with the `sanitizers` preset. Each compiles its own copy of the code that
# it explores, with coverage, and takes the rest from the library.

# A fuzzer, and a test that runs it briefly from a fixed seed. SEEDS are directories of inputs.
function(isobit_add_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "RUNS" "SOURCES;SEEDS")
  add_executable(${name} ${name}.c ${arg_SOURCES})
  isobit_compile(${name})
  target_compile_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  target_link_libraries(${name} PRIVATE isobit m)

  # libFuzzer adds what it finds to its first directory, which is emptied so that runs repeat.
  set(corpus ${CMAKE_CURRENT_BINARY_DIR}/${name}_corpus)
  add_test(NAME ${name} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} COMMAND
    sh -c "rm -rf \"$0\" && mkdir \"$0\" && exec \"$@\"" ${corpus} $<TARGET_FILE:${name}>
    -seed=1 -runs=${arg_RUNS} -max_len=8192 -rss_limit_mb=2048 -timeout=10
    -artifact_prefix=${corpus}- ${corpus} ${arg_SEEDS})
endfunction()

set(core ${PROJECT_SOURCE_DIR}/src/core)
file(GLOB_RECURSE model_sources CONFIGURE_DEPENDS
     ${core}/api/model/*.c ${core}/batch/*.c ${core}/formats/*.c ${core}/graph/*.c
     ${core}/operators/*.c ${core}/passes/*.c ${core}/session/*.c)
isobit_add_fuzzer(model_fuzz RUNS 20000 SOURCES protobuf_mutator.c ${model_sources}
                  SEEDS tests/fuzz/seeds/model tests/golden/layers tests/golden/cases
                        tests/cli/fixtures/metadata
                        tests/fuzz/seeds/onnx)
isobit_add_fuzzer(npy_fuzz RUNS 100000 SOURCES ${PROJECT_SOURCE_DIR}/src/cli/io/npy.c
                  SEEDS tests/fuzz/seeds/npy)
isobit_add_fuzzer(record_fuzz RUNS 50000 SEEDS tests/fuzz/seeds/record
                  SOURCES ${core}/parity/record_parse.c ${core}/parity/record_compare.c)
file(GLOB label_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/cli/labels/*.c)
isobit_add_fuzzer(labels_fuzz RUNS 20000 SEEDS tests/fuzz/seeds/labels
                  SOURCES ${label_sources} ${PROJECT_SOURCE_DIR}/src/cli/io/memory.c)
isobit_use_header(labels_fuzz JSMN jsmn.h "take no labels in JSON")
isobit_add_fuzzer(image_fuzz RUNS 10000 SEEDS tests/cli/fixtures/images
                  SOURCES ${PROJECT_SOURCE_DIR}/src/cli/image/structure.c)
if(ISOBIT_MINIAUDIO)
  file(GLOB audio_sources ${PROJECT_SOURCE_DIR}/src/cli/audio/*.c)
  isobit_add_fuzzer(audio_fuzz RUNS 30000 SEEDS tests/fuzz/seeds/audio SOURCES ${audio_sources})
  isobit_use_header(audio_fuzz MINIAUDIO miniaudio.h "decode no audio files")
  target_compile_options(audio_fuzz PRIVATE -fwrapv -fno-strict-aliasing)
endif()
