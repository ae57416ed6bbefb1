# labels.wasm: the CLI's label reader, for the web demo.

set(cli ${PROJECT_SOURCE_DIR}/src/cli)
file(GLOB label_sources CONFIGURE_DEPENDS ${cli}/labels/*.c)
add_executable(isobit_demo_labels labels.c ${cli}/io/memory.c ${label_sources})
isobit_compile(isobit_demo_labels)
isobit_use_header(isobit_demo_labels JSMN jsmn.h "take no labels in JSON")
target_include_directories(isobit_demo_labels PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_compile_options(isobit_demo_labels PRIVATE -Os -Wno-missing-prototypes)
target_link_options(isobit_demo_labels PRIVATE -O1 --no-entry -sSTANDALONE_WASM -sFILESYSTEM=0
                    -sALLOW_MEMORY_GROWTH -sINITIAL_MEMORY=1MB -sTOTAL_STACK=256KB)
set_target_properties(isobit_demo_labels PROPERTIES OUTPUT_NAME labels SUFFIX .wasm
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
