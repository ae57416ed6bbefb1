// WAV and FLAC through miniaudio's dr_wav and dr_flac. Both are lenient: they stop at a truncation
// and skip FLAC frames with a wrong CRC. The checks here turn those cases into errors.
#include "cli/audio/readers.h"

#include <stdlib.h>
#include <string.h>

// dr_wav and dr_flac are declared only in miniaudio's implementation section. With internal
// linkage, the compiler drops all that this file does not call.
#define MINIAUDIO_IMPLEMENTATION
#define MA_API static inline
#define MA_NO_DEVICE_IO
#define MA_NO_ENCODING
#define MA_NO_ENGINE
#define MA_NO_GENERATION
#define MA_NO_MP3
#define MA_NO_NODE_GRAPH
#define MA_NO_RESOURCE_MANAGER
#define MA_NO_THREADING
#define MA_DR_FLAC_NO_OGG
#define MA_DR_FLAC_NO_SIMD
#define MA_DR_FLAC_ASSERT(condition) ((void)0)
#define MA_DR_WAV_ASSERT(condition) ((void)0)
#define MA_DR_WAV_MAX_SAMPLE_RATE INT32_MAX
#include <miniaudio.h>

enum { MAX_SAMPLES = 1 << 28, BLOCK_VALUES = 4096 };

#define MALFORMED(...) audio_fail(error, ISOBIT_ERROR_FORMAT, __VA_ARGS__)

// Interleaved samples. Integers are scaled to 32 bits.
typedef union sample_block {
  ma_int32 integers[BLOCK_VALUES];
  float floats[BLOCK_VALUES];
} sample_block;

static isobit_status check_sample_count(uint64_t count, isobit_error *error) {
  if (count <= MAX_SAMPLES) return ISOBIT_OK;
  return audio_fail(error, ISOBIT_ERROR_LIMIT,
                    "the file has at least %llu samples per channel, but the limit is %d",
                    (unsigned long long)count, MAX_SAMPLES);
}

static isobit_status reserve_samples(decoded_audio *audio, uint64_t capacity, isobit_error *error) {
  if (check_sample_count(capacity, error) != ISOBIT_OK) return error->status;
  if (capacity == 0) return ISOBIT_OK;
  float *samples = realloc(audio->samples, (size_t)capacity * sizeof(float));
  if (!samples)
    return audio_fail(error, ISOBIT_ERROR_MEMORY, "out of memory for %zu samples",
                      (size_t)capacity);
  audio->samples = samples;
  return ISOBIT_OK;
}

static void append_mono(decoded_audio *audio, const sample_block *block, bool is_float,
                        size_t count, size_t channel_count) {
  for (size_t i = 0; i < count; i++) {
    double sum = -0.0;
    for (size_t j = i * channel_count; j < (i + 1) * channel_count; j++)
      sum += is_float ? block->floats[j] : block->integers[j] * 0x1p-31;
    audio->samples[audio->sample_count++] =
        sum == sum ? (float)(sum / (double)channel_count) : __builtin_nanf("");
  }
}

// A writer that cannot seek leaves a placeholder as the data chunk's size: 0, or a value near 2^31
// (SoX, arecord, GStreamer) or 2^32 (FFmpeg). `data` has `available` bytes.
static bool is_streamed_size(uint64_t declared, const uint8_t *data, size_t available) {
  if (declared > available) {
    return (declared >= 0x7FFF0000 && declared <= 0x80000000) ||
           (declared >= 0xFFFF0000 && declared <= 0xFFFFFFFF);
  }
  if (declared > 0 || available < 8) return declared == 0;
  // The chunk is really empty if another chunk follows it.
  for (int i = 0; i < 4; i++) {
    if (data[i] < ' ' || data[i] > '~') return true;
  }
  return ma_dr_wav_bytes_to_u32(data + 4) > available - 8;
}

static isobit_status check_wav_encoding(const ma_dr_wav *wav, isobit_error *error) {
  const unsigned tag = wav->translatedFormatTag, bits = wav->bitsPerSample;
  const bool is_companded = tag == MA_DR_WAVE_FORMAT_ALAW || tag == MA_DR_WAVE_FORMAT_MULAW;
  if (!(tag == MA_DR_WAVE_FORMAT_PCM && bits <= 32) && !(is_companded && bits == 8) &&
      !(tag == MA_DR_WAVE_FORMAT_IEEE_FLOAT && (bits == 32 || bits == 64))) {
    const bool is_adpcm = tag == MA_DR_WAVE_FORMAT_ADPCM || tag == MA_DR_WAVE_FORMAT_DVI_ADPCM;
    return audio_fail(
        error, ISOBIT_ERROR_UNSUPPORTED,
        "the WAV file has format tag 0x%04x%s and %u bits per sample, but must be PCM "
        "of up to 32 bits, float32, float64, A-law or mu-law",
        tag,
        is_adpcm      ? " (ADPCM)"
        : tag == 0x55 ? " (MP3)"
                      : "",
        bits);
  }
  const unsigned frame_size = wav->channels * ((bits + 7) / 8);
  if (wav->fmt.blockAlign == frame_size) return ISOBIT_OK;
  return MALFORMED(
      "the WAV file is malformed: its block align is %u, but %u channels of %u bits need %u",
      wav->fmt.blockAlign, wav->channels, bits, frame_size);
}

// Without metadata parsing, dr_wav allocates nothing, so it needs no ma_dr_wav_uninit.
isobit_status audio_read_wav(const uint8_t *file, size_t size, decoded_audio *audio,
                             isobit_error *error) {
  ma_dr_wav wav;
  if (!ma_dr_wav_init_memory(&wav, file, size, NULL) || wav.dataChunkDataPos > size) {
    return MALFORMED(
        "the WAV file is truncated or malformed: its %zu bytes have no valid fmt chunk followed by "
        "a data chunk",
        size);
  }
  if (check_wav_encoding(&wav, error) != ISOBIT_OK) return error->status;
  const size_t available = size - (size_t)wav.dataChunkDataPos;
  uint64_t data_size = wav.dataChunkDataSize;
  if (is_streamed_size(data_size, file + wav.dataChunkDataPos, available)) data_size = available;
  if (data_size > available) {
    return MALFORMED("the WAV file is truncated: its data chunk declares %llu bytes, but has %zu",
                     (unsigned long long)data_size, available);
  }
  wav.bytesRemaining = data_size;
  wav.totalPCMFrameCount = data_size / wav.fmt.blockAlign;
  if (reserve_samples(audio, wav.totalPCMFrameCount, error) != ISOBIT_OK) return error->status;
  audio->sample_rate = wav.sampleRate;

  const bool is_float = wav.translatedFormatTag == MA_DR_WAVE_FORMAT_IEEE_FLOAT;
  for (sample_block block;;) {
    const size_t max_count = BLOCK_VALUES / wav.channels;
    const size_t count =
        (size_t)(is_float ? ma_dr_wav_read_pcm_frames_f32__ieee(&wav, max_count, block.floats)
                          : ma_dr_wav_read_pcm_frames_s32(&wav, max_count, block.integers));
    if (count == 0) return ISOBIT_OK;
    append_mono(audio, &block, is_float, count, wav.channels);
  }
}

// A frame header has a sample index if the block size is variable, and otherwise a frame index.
static bool is_frame_at(const ma_dr_flac_frame_header *header, size_t frame_index,
                        size_t sample_index) {
  return header->pcmFrameNumber ? header->pcmFrameNumber == sample_index
                                : header->flacFrameNumber == frame_index;
}

static isobit_status read_flac_frames(ma_dr_flac *flac, decoded_audio *audio, isobit_error *error) {
  const uint64_t declared_count = flac->totalPCMFrameCount;  // 0 if the file was streamed.
  if (flac->bitsPerSample > 24) {
    return audio_fail(
        error, ISOBIT_ERROR_UNSUPPORTED,
        "the FLAC file has %u bits per sample, but the maximum is 24; convert it to WAV",
        flac->bitsPerSample);
  }
  if (flac->sampleRate == 0) return MALFORMED("the FLAC file is malformed: its sample rate is 0");
  if (check_sample_count(declared_count, error) != ISOBIT_OK) return error->status;
  audio->sample_rate = flac->sampleRate;

  const ma_dr_flac_frame_header *header = &flac->currentFLACFrame.header;
  size_t capacity = 0, frame_index = 0;
  sample_block block;
  // Reading a frame's first sample decodes that frame.
  for (; ma_dr_flac_read_pcm_frames_s32(flac, 1, block.integers); frame_index++) {
    if (!is_frame_at(header, frame_index, audio->sample_count) ||
        header->bitsPerSample != flac->bitsPerSample) {
      return MALFORMED(
          "the FLAC file is malformed: frame %zu, at sample %zu, is corrupt or missing",
          frame_index, audio->sample_count);
    }
    const size_t end = audio->sample_count + header->blockSizeInPCMFrames;
    if (end > capacity) {
      const size_t max_count = declared_count >= end ? (size_t)declared_count : MAX_SAMPLES;
      capacity = end > max_count ? end : 2 * end < max_count ? 2 * end : max_count;
      if (reserve_samples(audio, capacity, error) != ISOBIT_OK) return error->status;
    }
    for (size_t count = 1; count > 0;) {
      append_mono(audio, &block, false, count, flac->channels);
      count = BLOCK_VALUES / flac->channels;
      if (count > end - audio->sample_count) count = end - audio->sample_count;
      count = (size_t)ma_dr_flac_read_pcm_frames_s32(flac, count, block.integers);
    }
    if (audio->sample_count == declared_count) return ISOBIT_OK;
  }
  if (declared_count > 0) {
    return MALFORMED(
        "the FLAC file is truncated or malformed: it declares %zu samples, but %zu decode",
        (size_t)declared_count, audio->sample_count);
  }
  // The last header read is the next frame's only if that frame failed to decode.
  if (header->blockSizeInPCMFrames && is_frame_at(header, frame_index, audio->sample_count))
    return MALFORMED("the FLAC file is truncated or malformed in frame %zu", frame_index);
  return ISOBIT_OK;
}

isobit_status audio_read_flac(const uint8_t *file, size_t size, decoded_audio *audio,
                              isobit_error *error) {
  ma_dr_flac *flac = ma_dr_flac_open_memory(file, size, NULL);
  if (!flac) {
    return MALFORMED(
        "the FLAC file is truncated or malformed: its %zu bytes have no valid metadata", size);
  }
  const isobit_status status = read_flac_frames(flac, audio, error);
  ma_dr_flac_close(flac);
  return status;
}
