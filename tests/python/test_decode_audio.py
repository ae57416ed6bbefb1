"""WAV files written here from the format's definition, and FLAC files of the reference encoder."""

import struct
import zlib

import numpy as np
import pytest
from audio_reference import make_test_signal
from support import ROOT, assert_same_bits, refused

import isobit

# Each file there holds STEREO at 44.1 kHz. The FLAC files have blocks of 256 samples.
FILES = ROOT / "tests/fuzz/seeds/audio"
LEFT = make_test_signal(600)
STEREO = np.stack([LEFT, LEFT[::-1]], 1)
MONO = STEREO.mean(1)
SPEECH = ROOT.parent / "shared/onnx/inputs/speech.wav"
PCM, FLOAT = 1, 3


def make_chunk(name, body, size=None):
    return (
        name + struct.pack("<I", len(body) if size is None else size) + body + bytes(len(body) % 2)
    )


def make_wav(
    data, bits=16, tag=PCM, channels=2, extensible=False, size=None, extra=b"", rate=44100
):
    align = channels * bits // 8
    fmt = struct.pack(
        "<HHIIHH", 0xFFFE if extensible else tag, channels, rate, rate * align, align, bits
    )
    if extensible:
        fmt += struct.pack("<HHIH", 22, bits, 0, tag) + bytes.fromhex(
            "000000001000800000aa00389b71"
        )
    body = (
        b"WAVE" + extra + make_chunk(b"fmt ", fmt) + extra + make_chunk(b"data", data, size) + extra
    )
    return make_chunk(b"RIFF", body, size)


def encode_pcm(samples, bits=16):
    integers = np.ascontiguousarray(samples * 2.0**31, "<i4").view(np.uint8).reshape(-1, 4)
    return (integers[:, 4 - bits // 8 :] ^ (128 if bits == 8 else 0)).tobytes()


def assert_decodes(file, expected=MONO):
    audio = isobit.decode_audio(file)
    assert audio.sample_rate == 44100
    assert_same_bits(audio.data, expected)


@pytest.mark.parametrize("path", sorted(FILES.iterdir()), ids=lambda path: path.name)
def test_a_path_and_its_bytes_decode_alike(path):
    for file in path, str(path), path.read_bytes():
        assert_decodes(file)


@pytest.mark.parametrize("extensible", [False, True])
def test_each_sample_format(extensible):
    options = {"extensible": extensible, "extra": make_chunk(b"LIST", b"odd")}
    for bits in 16, 24, 32:
        assert_decodes(make_wav(encode_pcm(STEREO, bits), bits, **options))
    for bits in 32, 64:
        assert_decodes(make_wav(STEREO.astype(f"<f{bits // 8}").tobytes(), bits, FLOAT, **options))
    coarse = np.floor(STEREO * 128) / 128
    assert_decodes(make_wav(encode_pcm(coarse, 8), 8, **options), coarse.mean(1))


def test_channels_are_averaged_in_float64():
    samples = np.random.default_rng(0).integers(-(2**31), 2**31, (5000, 7)) / 2**31
    expected = (samples.sum(1) / 7).astype(np.float32)
    assert_decodes(make_wav(encode_pcm(samples, 32), 32, channels=7), expected)


@pytest.mark.parametrize("size", [0, 0x7FFF0000, 0x7FFFF000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF])
def test_a_streamed_length_means_the_rest_of_the_file(size):
    assert_decodes(make_wav(encode_pcm(STEREO), size=size))


def test_an_empty_data_chunk_is_not_streamed():
    assert_decodes(make_wav(b"", extra=make_chunk(b"LIST", bytes(40))), MONO[:0])


@pytest.mark.parametrize("name", ["pcm16.wav", "stereo16.flac", "stereo24.flac"])
def test_every_truncation_is_an_error(name):
    file = (FILES / name).read_bytes()
    for size in range(len(file)):
        with refused("FORMAT", "truncated|signature"):
            isobit.decode_audio(file[:size])


@pytest.mark.parametrize("name", ["stereo16.flac", "streamed.flac"])
def test_a_corrupt_flac_frame_is_an_error(name):
    file = (FILES / name).read_bytes()
    for index in range(len(file) // 4, len(file), 97):
        with refused("FORMAT", "malformed"):
            isobit.decode_audio(file[:index] + bytes([file[index] ^ 4]) + file[index + 1 :])
    with refused("FORMAT", "truncated"):
        isobit.decode_audio(file[:-20])


@pytest.mark.parametrize(
    ("file", "name"),
    [
        (b"ID3\4" + bytes(99), "MP3"),
        (b"\xff\xfb\x90\0", "MP3"),
        (b"OggS", "Ogg"),
        (b"\0\0\0\x20ftypM4A ", "M4A"),
        (b"\x1a\x45\xdf\xa3", "WebM"),
        (b"FORM\0\0\0\0AIFF", "AIFF"),
        (make_wav(bytes(64), tag=0x11), "ADPCM"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_other_formats_are_refused_by_name(file, name):
    with refused("UNSUPPORTED", name):
        isobit.decode_audio(file)


def test_speech_has_the_checksums_that_javascript_tests():
    if not SPEECH.exists():
        pytest.skip("../shared is missing")
    upsampled = isobit.resample(
        isobit.decode_audio(SPEECH).data, input_rate=16000, output_rate=44100
    )
    stereo = make_wav(np.stack([upsampled, upsampled / 2], 1).tobytes(), 32, FLOAT)
    lines = []
    for name, file in ("speech", SPEECH), ("speech_stereo", stereo):
        data, rate = isobit.decode_audio(file)
        samples = isobit.resample(data, input_rate=rate, output_rate=16000)
        lines.append(
            f"{name} {zlib.crc32(isobit.log_mel_spectrogram(samples, preset='whisper')):08x}"
        )
    assert lines == (ROOT / "tests/golden/speech.txt").read_text().splitlines()
