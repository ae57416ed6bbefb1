// stb_image's settings. Its SSE2 and NEON paths are off, so that every target runs the same code.
#ifndef ISOBIT_CLI_IMAGE_STB_H_
#define ISOBIT_CLI_IMAGE_STB_H_

#include <stdlib.h>

// Returns initialized memory, since the decoder leaves part of a malformed image unwritten.
void *image_allocate(size_t size);

// A corrupt file can fail the decoder's assertions. That must reject the file, not abort.
void image_note_corruption(void);

#define STBI_ASSERT(condition) ((condition) ? (void)0 : image_note_corruption())
#define STBI_MALLOC image_allocate
#define STBI_REALLOC realloc
#define STBI_FREE free
#define STBI_NO_SIMD
#define STBI_ONLY_BMP
#define STBI_ONLY_GIF
#define STBI_ONLY_JPEG
#define STBI_ONLY_PNG
#define STBI_NO_LINEAR
#define STBI_NO_STDIO
#ifdef IMAGE_THREAD_SAFE
#define IMAGE_THREAD_LOCAL _Thread_local
#else
#define IMAGE_THREAD_LOCAL
#define STBI_NO_THREAD_LOCALS
#endif
#define STBI_FAILURE_USERMSG
#include <stb_image.h>

#endif  // ISOBIT_CLI_IMAGE_STB_H_
