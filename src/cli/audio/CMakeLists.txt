# The audio decoder: isobit_audio for the CLI and `isobit/audio`, and isobit_audio_shared for Python.

# Where the system has no miniaudio.h, the npm scripts put it in the user's cache.
if(DEFINED ENV{XDG_CACHE_HOME})
  set(miniaudio_cache $ENV{XDG_CACHE_HOME}/isobit/miniaudio)
else()
  set(miniaudio_cache $ENV{HOME}/.cache/isobit/miniaudio)
endif()
find_file(ISOBIT_MINIAUDIO miniaudio.h PATHS /usr/include ${miniaudio_cache} NO_DEFAULT_PATH
          NO_CMAKE_FIND_ROOT_PATH)

function(isobit_add_audio_decoder target kind)
  add_library(${target} ${kind} EXCLUDE_FROM_ALL decode.c)
  isobit_compile(${target})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  isobit_use_header(${target} MINIAUDIO miniaudio.h "decode no audio files")
  if(ISOBIT_MINIAUDIO)
    target_sources(${target} PRIVATE readers.c)
  endif()
endfunction()

# FLAC's predictors may overflow on a malformed file, and must do so alike everywhere. Without
# optimization, gcc keeps the unused parts of miniaudio, which need libm.
set_source_files_properties(readers.c PROPERTIES COMPILE_OPTIONS "-Os;-fwrapv;-fno-strict-aliasing")

isobit_add_audio_decoder(isobit_audio STATIC)
if(EMSCRIPTEN)
  target_compile_options(isobit_audio PRIVATE -Os)
elseif(PROJECT_IS_TOP_LEVEL)
  isobit_add_audio_decoder(isobit_audio_shared MODULE)
  isobit_place_beside_library(isobit_audio_shared isobit_audio)
endif()
