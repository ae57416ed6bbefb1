#include "core/formats/tflite/inflate.h"

#include <string.h>

enum { MAX_CODE_LENGTH = 15, END_OF_BLOCK = 256, LITERAL_SYMBOLS = 288, DISTANCE_SYMBOLS = 32 };

// Any error sets `malformed`, after which reads give zeros.
typedef struct stream {
  const uint8_t *input;
  size_t input_size, bits_read;
  uint8_t *output;
  size_t output_size, written;
  bool malformed;
} stream;

static unsigned read_bits(stream *in, unsigned count) {
  unsigned value = 0;
  for (unsigned i = 0; i < count && !in->malformed; i++, in->bits_read++) {
    in->malformed = in->bits_read / 8 >= in->input_size;
    if (!in->malformed) value |= (in->input[in->bits_read / 8] >> in->bits_read % 8 & 1U) << i;
  }
  return value;
}

static void write_byte(stream *in, unsigned byte) {
  in->malformed |= in->written == in->output_size;
  if (!in->malformed) in->output[in->written++] = (uint8_t)byte;
}

// A canonical Huffman code: its symbols in order of length, and how many have each length.
typedef struct huffman_code {
  uint16_t counts[MAX_CODE_LENGTH + 1], symbols[LITERAL_SYMBOLS];
} huffman_code;

static void build_code(const uint8_t *lengths, size_t count, huffman_code *code) {
  memset(code, 0, sizeof *code);
  for (size_t length = 1, symbol_count = 0; length <= MAX_CODE_LENGTH; length++) {
    for (size_t symbol = 0; symbol < count; symbol++) {
      if (lengths[symbol] != length) continue;
      code->symbols[symbol_count++] = (uint16_t)symbol;
      code->counts[length]++;
    }
  }
}

// `rank` is the index of the prefix read so far among the prefixes of this length that no shorter
// code uses.
static unsigned read_symbol(stream *in, const huffman_code *code) {
  for (unsigned length = 1, rank = 0, shorter = 0; length <= MAX_CODE_LENGTH; length++) {
    rank = 2 * rank + read_bits(in, 1);
    if (rank < code->counts[length]) return code->symbols[shorter + rank];
    rank -= code->counts[length];
    shorter += code->counts[length];
  }
  in->malformed = true;
  return 0;
}

// Symbols below 2 * `group` decode to themselves. Each further group of symbols has one more extra
// bit.
static size_t read_length_or_distance(stream *in, unsigned symbol, unsigned group) {
  if (symbol < 2 * group) return symbol;
  const unsigned extra = symbol / group - 1;
  return ((size_t)(group + symbol % group) << extra) + read_bits(in, extra);
}

static void read_huffman_block(stream *in, const uint8_t *lengths, size_t literal_count,
                               size_t distance_count) {
  enum { MAX_MATCH_SYMBOL = 285, MAX_MATCH = 258, MIN_MATCH = 3 };
  huffman_code literals, distances;
  build_code(lengths, literal_count, &literals);
  build_code(lengths + literal_count, distance_count, &distances);
  for (unsigned symbol; !in->malformed && (symbol = read_symbol(in, &literals)) != END_OF_BLOCK;) {
    if (symbol < END_OF_BLOCK) {
      write_byte(in, symbol);
      continue;
    }
    const size_t length =
        symbol == MAX_MATCH_SYMBOL
            ? MAX_MATCH
            : MIN_MATCH + read_length_or_distance(in, symbol - END_OF_BLOCK - 1, 4);
    const size_t distance = 1 + read_length_or_distance(in, read_symbol(in, &distances), 2);
    in->malformed |= distance > in->written;
    for (size_t i = 0; i < length && !in->malformed; i++) {
      write_byte(in, in->output[in->written - distance]);
    }
  }
}

static void read_stored_block(stream *in) {
  read_bits(in, (8 - in->bits_read % 8) % 8);
  const unsigned size = read_bits(in, 16), complement = read_bits(in, 16);
  in->malformed |= size + complement != UINT16_MAX;
  for (unsigned i = 0; i < size && !in->malformed; i++) write_byte(in, read_bits(in, 8));
}

static void read_fixed_block(stream *in) {
  uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS];
  memset(lengths, 8, LITERAL_SYMBOLS);
  memset(lengths + 144, 9, END_OF_BLOCK - 144);
  memset(lengths + END_OF_BLOCK, 7, 24);
  memset(lengths + LITERAL_SYMBOLS, 5, DISTANCE_SYMBOLS);
  read_huffman_block(in, lengths, LITERAL_SYMBOLS, DISTANCE_SYMBOLS);
}

// The code lengths of the literal and distance codes come first, run-length and Huffman encoded.
static void read_dynamic_block(stream *in) {
  enum { REPEAT = 16, SHORT_ZERO_RUN = 17 };
  static const uint8_t order[] = {16, 17, 18, 0, 8, 7, 9, 6, 10, 5, 11, 4, 12, 3, 13, 2, 14, 1, 15};
  const size_t literal_count = 257 + read_bits(in, 5), distance_count = 1 + read_bits(in, 5);
  const size_t header_count = 4 + read_bits(in, 4), total = literal_count + distance_count;
  uint8_t lengths[LITERAL_SYMBOLS + DISTANCE_SYMBOLS] = {0};
  for (size_t i = 0; i < header_count; i++) lengths[order[i]] = (uint8_t)read_bits(in, 3);
  huffman_code header;
  build_code(lengths, sizeof order, &header);
  for (size_t filled = 0; filled < total;) {
    const unsigned symbol = read_symbol(in, &header);
    const size_t run = symbol < REPEAT            ? 1
                       : symbol == REPEAT         ? 3 + read_bits(in, 2)
                       : symbol == SHORT_ZERO_RUN ? 3 + read_bits(in, 3)
                                                  : 11 + read_bits(in, 7);
    in->malformed |= run > total - filled || (symbol == REPEAT && filled == 0);
    if (in->malformed) return;
    const unsigned length = symbol < REPEAT ? symbol : symbol == REPEAT ? lengths[filled - 1] : 0;
    memset(lengths + filled, (int)length, run);
    filled += run;
  }
  read_huffman_block(in, lengths, literal_count, distance_count);
}

bool isb_inflate(const uint8_t *input, size_t input_size, uint8_t *output, size_t output_size) {
  enum { STORED, FIXED, DYNAMIC, MAX_BLOCKS = 4096 };
  stream in = {
      .input = input, .input_size = input_size, .output = output, .output_size = output_size};
  // Blocks may be empty, so their number is limited to bound the time.
  for (size_t blocks = 0; blocks < MAX_BLOCKS + output_size / 4096 && !in.malformed; blocks++) {
    const unsigned last = read_bits(&in, 1), kind = read_bits(&in, 2);
    if (kind == STORED) read_stored_block(&in);
    if (kind == FIXED) read_fixed_block(&in);
    if (kind == DYNAMIC) read_dynamic_block(&in);
    in.malformed |= kind > DYNAMIC;
    if (last) return !in.malformed && in.written == output_size;
  }
  return false;
}
