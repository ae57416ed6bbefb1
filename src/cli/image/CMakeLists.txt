# The image decoder: isobit_image for the CLI and `isobit/image`, and isobit_image_shared for Python.

# Gives a target a library that is one portable header, and defines ISOBIT_HAVE_<name>. The build
# machine's copy also serves a cross build. It is copied to keep its neighbours off the include path.
function(isobit_use_header target name header without_it)
  find_file(ISOBIT_${name} ${header}
            PATHS ${PROJECT_SOURCE_DIR}/build/include /usr/include /usr/local/include /opt/homebrew/include PATH_SUFFIXES stb
            NO_CMAKE_FIND_ROOT_PATH DOC "${header}, for the isobit command")
  if(ISOBIT_${name})
    configure_file(${ISOBIT_${name}} headers/${header} COPYONLY)
    target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/headers)
    target_compile_definitions(${target} PRIVATE ISOBIT_HAVE_${name})
  else()
    message(STATUS "${header} not found: isobit will ${without_it}")
  endif()
endfunction()

# Python finds a decoder beside libisobit, so the two are built together.
function(isobit_place_beside_library target name)
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} SUFFIX ${CMAKE_SHARED_LIBRARY_SUFFIX}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  if(WIN32)
    target_link_options(${target} PRIVATE -static)
  endif()
  add_dependencies(isobit_shared ${target})
endfunction()

function(isobit_add_decoder target kind)
  add_library(${target} ${kind} EXCLUDE_FROM_ALL decode.c structure.c)
  isobit_compile(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  isobit_use_header(${target} STB_IMAGE stb_image.h "take .npy files but no images")
  if(ISOBIT_STB_IMAGE)
    target_sources(${target} PRIVATE stb_image.c)
  endif()
endfunction()

# The decoder's arithmetic on a corrupt file may overflow, and must do so alike everywhere.
set_source_files_properties(stb_image.c PROPERTIES COMPILE_OPTIONS "-w;-fwrapv")

isobit_add_decoder(isobit_image STATIC)
if(EMSCRIPTEN)
  target_compile_options(isobit_image PRIVATE -Os)
elseif(PROJECT_IS_TOP_LEVEL)
  isobit_add_decoder(isobit_image_shared MODULE)
  target_compile_definitions(isobit_image_shared PRIVATE IMAGE_THREAD_SAFE)
  isobit_place_beside_library(isobit_image_shared isobit_image)
endif()
