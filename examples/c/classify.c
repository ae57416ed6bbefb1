// Classifies an image in the binary PGM or PPM format, which any image tool can write:
//
//   classify models/fashion/model.tflite examples/c/sneaker.pgm
#include <isobit/isobit.h>
#include <isobit/session.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static isobit_error error;

static void fail(const char *what, const char *why) {
  fprintf(stderr, "%s: %s\n", what, why);
  exit(EXIT_FAILURE);
}

static void check(isobit_status status) {
  if (status != ISOBIT_OK) fail(isobit_status_name(status), error.message);
}

static void *allocate(size_t count, size_t size) {
  void *memory = calloc(count, size);
  if (!memory) fail("classify", "out of memory");
  return memory;
}

// Ends the contents with a zero byte.
static char *read_file(const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  const long length = file && fseek(file, 0, SEEK_END) == 0 ? ftell(file) : -1;
  if (length < 0) fail(path, "cannot be opened");
  rewind(file);
  *size = (size_t)length;
  char *bytes = allocate(*size + 1, 1);
  if (fread(bytes, 1, *size, file) != *size) fail(path, "cannot be read");
  fclose(file);
  return bytes;
}

// Skips white space and comments, which go from '#' to the end of the line.
static size_t parse_number(char **text) {
  while (*(*text += strspn(*text, " \t\r\n")) == '#') *text += strcspn(*text, "\n");
  return strtoul(*text, text, 10);
}

// The format is "P5" for grey or "P6" for colour, the width, the height, 255 and the pixels.
static isobit_image parse_image(const char *path, char *bytes, size_t size) {
  const size_t channels = strncmp(bytes, "P5", 2) == 0 ? 1 : strncmp(bytes, "P6", 2) == 0 ? 3 : 0;
  if (channels == 0) fail(path, "is not a binary PGM or PPM file");
  char *end = bytes + 2;
  const size_t width = parse_number(&end), height = parse_number(&end), white = parse_number(&end);
  const size_t header = (size_t)(end - bytes) + 1;
  if (white != 255 || header > size || width == 0 || (size - header) / channels / width < height) {
    fail(path, "is not a whole 8-bit image");
  }
  return (isobit_image){
      .pixels = (uint8_t *)bytes + header, .width = width, .height = height, .channels = channels};
}

static size_t count_elements(const size_t *shape, size_t rank) {
  size_t count = 1;
  for (size_t i = 0; i < rank; i++) count *= shape[i];
  return count;
}

// Resizes, normalises and quantizes the image for the model's input. A dynamic height and width
// take the image's own, and `shape` receives the result's.
static isobit_value create_input(const isobit_image *image, const isobit_tensor_info *in,
                                 isobit_normalization normalization, size_t shape[4]) {
  isobit_image_options options = {.size = sizeof options,
                                  .dtype = in->dtype,
                                  .quantization = in->quantization,
                                  .shape = in->shape,
                                  .rank = in->rank,
                                  .normalization = in->normalization->normalization};
  memcpy(options.mean, in->normalization->mean, sizeof options.mean);
  memcpy(options.deviation, in->normalization->deviation, sizeof options.deviation);
  if (normalization != ISOBIT_NORMALIZATION_AUTO) options.normalization = normalization;
  check(isobit_image_shape(image, &options, in->open_names, shape, &options.layout, &error));
  options.shape = shape;
  const size_t count = count_elements(shape, in->rank);
  void *values = allocate(count, isobit_dtype_size(in->dtype));
  check(isobit_image_to_tensor(NULL, image, values, count, &options, &error));
  return (isobit_value){.dtype = in->dtype, .data = values, .rank = in->rank, .shape = shape};
}

static isobit_normalization parse_normalization(const char *name) {
  for (int i = 0; i < ISOBIT_NORMALIZATION_CUSTOM; i++) {
    const isobit_normalization normalization = (isobit_normalization)i;
    if (strcmp(name, isobit_normalization_name(normalization)) == 0) return normalization;
  }
  fail(name, "is not raw, unit, signed or imagenet");
  return ISOBIT_NORMALIZATION_AUTO;
}

// An 8-bit output holds quantized scores.
static float get_score(const void *values, size_t index, const isobit_tensor_info *out) {
  if (out->dtype == ISOBIT_FLOAT32) return ((const float *)values)[index];
  const isobit_encoding encoding = {.dtype = out->dtype,
                                    .scale = out->quantization.scale,
                                    .zero_point = out->quantization.zero_point};
  float score;
  check(isobit_dequantize(NULL, &encoding, (const char *)values + index, &score, 1, NULL, &error));
  return score;
}

int main(int argc, char **argv) {
  if (argc != 3 && argc != 4) fail("usage", "classify MODEL IMAGE.ppm [NORMALIZATION]");
  size_t size;
  char *file = read_file(argv[1], &size);
  isobit_model *model;
  check(isobit_model_load(NULL, file, size, NULL, &model, &error));
  free(file);
  const isobit_tensor_info *in = isobit_model_input(model, 0), *out = isobit_model_output(model, 0);
  if (!in || !out) fail(argv[1], "needs an input and an output");

  file = read_file(argv[2], &size);
  const isobit_image image = parse_image(argv[2], file, size);
  size_t shape[4];
  const isobit_value input =
      create_input(&image, in, parse_normalization(argc == 4 ? argv[3] : "auto"), shape);
  free(file);

  isobit_session *session;
  check(isobit_session_create(model, &session, &error));
  check(isobit_session_run(session, &input, 1, &error));
  const isobit_value *output = isobit_session_output(session, 0);
  const void *values = output->data;

  size_t best;
  check(isobit_top_k(out->dtype, values, count_elements(output->shape, output->rank), &best, 1,
                     &error));
  printf("class %zu, score %.9g\n", best, get_score(values, best, out));
  isobit_session_destroy(session);
  free((void *)input.data);
  isobit_model_destroy(model);
  return EXIT_SUCCESS;
}
