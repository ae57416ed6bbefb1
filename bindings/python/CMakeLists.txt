# What the wheel holds besides Python: the shared library, the decoders, and the docs that its messages point to.
# A wheel cannot hold links, so the library goes in under its plain name.

set_target_properties(isobit_shared PROPERTIES EXCLUDE_FROM_ALL OFF)
install(PROGRAMS $<TARGET_FILE:isobit_shared> DESTINATION isobit
        RENAME libisobit${CMAKE_SHARED_LIBRARY_SUFFIX})
if(NOT TARGET isobit_image_shared)
  add_subdirectory(${PROJECT_SOURCE_DIR}/src/cli/image image)
  add_subdirectory(${PROJECT_SOURCE_DIR}/src/cli/audio audio)
endif()
install(PROGRAMS $<TARGET_FILE:isobit_image_shared> $<TARGET_FILE:isobit_audio_shared> DESTINATION isobit)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs DESTINATION isobit)
