"""Resampling and log-mel spectrograms, against float64 references and the committed checksums."""

import wave
import zlib

import numpy as np
import pytest
from audio_reference import compute_log_mel, make_test_signal
from support import ROOT, assert_same_bits, refused

import isobit

SIGNAL = make_test_signal(20000)
SPEECH = ROOT.parent / "shared/onnx/inputs"
EXPLICIT = {"sample_rate": 22050, "frame_length": 401, "hop_length": 200, "band_count": 40}


def test_results_have_the_checksums_that_the_other_targets_test():
    results = {
        "whisper": isobit.log_mel_spectrogram(SIGNAL, preset="whisper"),
        "whisper128": isobit.log_mel_spectrogram(SIGNAL, preset="whisper", band_count=128),
        "kaldi": isobit.log_mel_spectrogram(SIGNAL, preset="kaldi"),
        "prime_frame": isobit.log_mel_spectrogram(SIGNAL, **EXPLICIT),
        "downsample": isobit.resample(SIGNAL, input_rate=44100, output_rate=16000),
        "upsample": isobit.resample(SIGNAL, input_rate=16000, output_rate=44101),
    }
    lines = [f"{name} {zlib.crc32(result):08x}" for name, result in results.items()]
    assert lines == (ROOT / "tests/golden/audio.txt").read_text().splitlines()


@pytest.mark.parametrize(
    "options",
    [
        {"preset": "whisper"},
        {"preset": "whisper", "band_count": 128},
        {"preset": "kaldi"},
        {"preset": "kaldi", "band_count": 23, "window": "hamming", "input_scale": 1},
        EXPLICIT,
        EXPLICIT | {"fft_length": 1024, "padding": "zeros", "mel_scale": "htk"},
        EXPLICIT | {"fft_length": 600, "power": 1, "log_scale": "decibels", "dynamic_range": 20},
        EXPLICIT | {"min_frequency": 1250, "max_frequency": 7500, "log_offset": 0.001},
        EXPLICIT | {"window": "rectangular", "normalize_filters": False, "frames_first": True},
    ],
    ids=str,
)
def test_a_spectrogram_matches_float64(options):
    actual, expected = (
        isobit.log_mel_spectrogram(SIGNAL, **options),
        compute_log_mel(SIGNAL, **options),
    )
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1e-3)
    threaded = isobit.log_mel_spectrogram(SIGNAL, **options, context=isobit.Context(threads=3))
    assert_same_bits(threaded, actual)


def test_speech_is_within_1e_3_of_whispers_own_features():
    if not SPEECH.exists():
        pytest.skip("../shared is missing")
    with wave.open(str(SPEECH / "speech.wav")) as file:
        samples = np.frombuffer(file.readframes(file.getnframes()), "<i2") / np.float32(32768)
    features = isobit.log_mel_spectrogram(samples, preset="whisper")
    assert np.abs(features - np.load(SPEECH / "speech_features.npy")).max() < 1e-3


def test_short_signals():
    for length in 1, 2, 150:
        options = EXPLICIT | {"dynamic_range": 10}
        actual = isobit.log_mel_spectrogram(SIGNAL[:length], **options)
        np.testing.assert_allclose(actual, compute_log_mel(SIGNAL[:length], **options), atol=1e-3)
    assert isobit.log_mel_spectrogram(SIGNAL[:399], preset="kaldi").shape == (0, 80)
    assert (isobit.log_mel_spectrogram([], preset="whisper") == -1.5).all()


def test_kaldis_frames_are_25_ms_at_any_rate():
    explicit = {"sample_rate": 8000, "frame_length": 200, "hop_length": 80, "fft_length": 256}
    assert_same_bits(
        isobit.log_mel_spectrogram(SIGNAL, preset="kaldi", sample_rate=8000),
        isobit.log_mel_spectrogram(SIGNAL, preset="kaldi", **explicit),
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sample_rate": 16000}, "frame_length, hop_length, band_count must be specified"),
        ({"preset": "wisper"}, "unknown preset 'wisper'"),
        ({"preset": "whisper", "sample_rate": 44100}, "sample_rate is 44100, but Whisper needs"),
        ({"preset": "kaldi", "size": 1}, "unknown option 'size'"),
        ({"preset": "kaldi", "fft_length": 256}, "fft_length is 256, but must be from 400"),
        ({"preset": "kaldi", "hop_length": 0}, "hop_length is 0"),
        ({"preset": "kaldi", "max_frequency": 9000}, "max_frequency is 9000"),
        ({"preset": "kaldi", "min_frequency": np.nan}, "min_frequency"),
        ({"preset": "kaldi", "remove_dc": "no"}, "remove_dc must be True or False"),
    ],
)
def test_invalid_options_are_named(options, message):
    with refused("ARGUMENT", message):
        isobit.log_mel_spectrogram(SIGNAL, **options)


def test_invalid_signals_are_refused():
    with refused("LIMIT", "480001 samples.*30 seconds"):
        isobit.log_mel_spectrogram(np.zeros(480001, np.float32), preset="whisper")
    with refused("SHAPE", "rank 1"):
        isobit.resample(SIGNAL.reshape(-1, 2), input_rate=2, output_rate=1)
    with refused("LIMIT", "at most 65536 times"):
        isobit.resample(SIGNAL, input_rate=2**31 - 1, output_rate=1)


RATES = [(44100, 16000), (48000, 16000), (8000, 16000), (11025, 16000), (44101, 16000), (7, 1000)]


def resample_tone(frequency, input_rate, output_rate):
    """The resampled and the exact tone, without the filter's transients at both ends."""
    length = 400 * input_rate // min(input_rate, output_rate)
    tone = np.cos(2 * np.pi * frequency / input_rate * np.arange(length) + 1).astype(np.float32)
    actual = isobit.resample(tone, input_rate=input_rate, output_rate=output_rate)
    assert len(actual) == -(-length * output_rate // input_rate)
    expected = np.cos(2 * np.pi * frequency / output_rate * np.arange(len(actual)) + 1)
    interior = slice(len(actual) // 8, -len(actual) // 8)
    return actual[interior], expected[interior]


@pytest.mark.parametrize("rates", RATES, ids=str)
def test_the_passband_has_no_delay_and_no_images(rates):
    for frequency in np.linspace(0, 0.85, 18) * min(rates) / 2:
        np.testing.assert_allclose(*resample_tone(frequency, *rates), rtol=0, atol=1e-4)


@pytest.mark.parametrize("rates", [(a, b) for a, b in RATES if a > b] + [(48000, 47999)], ids=str)
def test_aliasing_is_below_80_db(rates):
    for frequency in np.geomspace(rates[1] / 2, rates[0] / 2, 40):
        assert np.abs(resample_tone(frequency, *rates)[0]).max() < 1e-4, frequency


def test_equal_rates_copy_the_signal():
    assert_same_bits(isobit.resample(SIGNAL, input_rate=8000, output_rate=8000), SIGNAL)
    assert isobit.resample([], input_rate=3, output_rate=2).shape == (0,)
