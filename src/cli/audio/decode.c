// Identifies an audio file's format, and calls its reader.
#include "cli/audio/decode.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cli/audio/readers.h"

static const char WAV[] = "WAV", FLAC[] = "FLAC";

// In a signature, '?' matches any byte.
static const struct {
  const char *signature, *name;
} formats[] = {
    {"RIFF????WAVE", WAV},
    {"RF64????WAVE", WAV},
    {"fLaC", FLAC},
    {"OggS", "Ogg (Vorbis, Opus or FLAC)"},
    {"????ftyp", "MP4 (M4A or AAC)"},
    {"\x1A\x45\xDF\xA3", "WebM or Matroska"},
    {"FORM????AIF", "AIFF"},
    {"caff", "CAF"},
    {".snd", "AU"},
    {"#!AMR", "AMR"},
    {"\x30\x26\xB2\x75", "WMA"},
    {"wvpk", "WavPack"},
    {"NIST_1A", "NIST SPHERE"},
    {"MThd", "MIDI"},
    {"RIFX????WAVE", "big-endian WAV (RIFX)"},
    {"riff\x2E\x91", "Wave64"},
};

static bool has_signature(const uint8_t *file, size_t size, const char *signature) {
  for (size_t i = 0; signature[i]; i++) {
    if (i == size || (signature[i] != '?' && (uint8_t)signature[i] != file[i])) return false;
  }
  return true;
}

// Returns the format's name, or NULL.
static const char *identify_format(const uint8_t *file, size_t size) {
  if (size >= 10 && has_signature(file, size, "ID3")) {
    // An ID3v2 tag has a 10-byte header, a size in 7-bit bytes and an optional 10-byte footer.
    size_t end = 0;
    for (int i = 6; i < 10; i++) end = end << 7 | (file[i] & 0x7F);
    end += file[5] & 0x10 ? 20 : 10;
    return end < size && has_signature(file + end, size - end, "fLaC") ? FLAC : "MP3";
  }
  for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
    if (has_signature(file, size, formats[i].signature)) return formats[i].name;
  }
  // MPEG frames start with 11 set bits. Layer 0 marks ADTS, and layer 1 would match UTF-16 text.
  if (size < 2 || file[0] != 0xFF || file[1] < 0xE0 || (file[1] & 6) == 6) return NULL;
  return file[1] & 6 ? "MP3" : "AAC";
}

bool audio_has_magic(const void *file, size_t size) { return identify_format(file, size) != NULL; }

isobit_status audio_fail(isobit_error *error, isobit_status status, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(error->message, sizeof error->message, format, arguments);
  va_end(arguments);
  return error->status = status;
}

isobit_status audio_decode(const void *file, size_t size, decoded_audio *audio,
                           isobit_error *error) {
  *audio = (decoded_audio){0};
  const char *format = identify_format(file, size);
  if (!format) {
    return audio_fail(error, ISOBIT_ERROR_FORMAT,
                      "the file (%zu bytes) does not start with a WAV or FLAC signature", size);
  }
  if (format != WAV && format != FLAC) {
    return audio_fail(error, ISOBIT_ERROR_UNSUPPORTED,
                      "the file's format is %s, but only WAV and FLAC are supported; convert it, "
                      "for example with `ffmpeg -i FILE out.flac`",
                      format);
  }
#ifdef ISOBIT_HAVE_MINIAUDIO
  const isobit_status status =
      (format == WAV ? audio_read_wav : audio_read_flac)(file, size, audio, error);
  if (status != ISOBIT_OK) audio_release(audio);
  return status;
#else
  return audio_fail(error, ISOBIT_ERROR_UNSUPPORTED,
                    "isobit was built without miniaudio.h; install it (Debian's libminiaudio-dev) "
                    "and rebuild");
#endif
}

void audio_release(const decoded_audio *audio) { free(audio->samples); }
