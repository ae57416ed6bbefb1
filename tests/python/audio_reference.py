"""Float64 references for the audio features, written from their published definitions."""

import numpy as np

PRESETS = {
    "whisper": {
        "sample_rate": 16000,
        "padded_length": 480000,
        "frame_length": 400,
        "hop_length": 160,
        "drop_last_frame": True,
        "band_count": 80,
        "log_scale": "log10",
        "dynamic_range": 8,
        "output_offset": 4,
        "output_scale": 0.25,
    },
    "kaldi": {
        "sample_rate": 16000,
        "frame_length": 400,
        "hop_length": 160,
        "padding": "none",
        "input_scale": 32768,
        "remove_dc": True,
        "preemphasis": 0.97,
        "window": "povey",
        "symmetric_window": True,
        "fft_length": 512,
        "band_count": 80,
        "min_frequency": 20,
        "mel_scale": "kaldi",
        "normalize_filters": False,
        "log_floor": 2.0**-23,
        "frames_first": True,
    },
}


def make_test_signal(length):
    """A sawtooth plus noise, the same in the C and JavaScript tests."""
    index = np.arange(length, dtype=np.uint64)
    noise = (index * index * 2654435761 & 0xFFFFFFFF) >> 20
    return ((index * 331 % 16384 + noise).astype(np.float32) - 10240) / 32768


def make_mel_filters(options, fft_length):
    scale, rate = options.get("mel_scale", "slaney"), options["sample_rate"]

    def to_mel(f):
        if scale != "slaney":
            return 2595 * np.log10(1 + f / 700)
        return np.where(
            f < 1000, f * 0.015, 15 + 27 * np.log(np.maximum(f, 1) / 1000) / np.log(6.4)
        )

    limits = np.array([options.get("min_frequency", 0), options.get("max_frequency", rate / 2)])
    mels = np.linspace(*to_mel(limits), options["band_count"] + 2)
    if scale == "slaney":
        hertz = np.where(mels < 15, mels / 0.015, 1000 * 6.4 ** ((mels - 15) / 27))
    else:
        hertz = 700 * (10 ** (mels / 2595) - 1)
    bins = np.fft.rfftfreq(fft_length, 1 / rate)
    corners, bins = (mels, to_mel(bins)) if scale == "kaldi" else (hertz, bins)
    filters = np.array(
        [np.interp(bins, corners[i : i + 3], [0, 1, 0]) for i in range(len(mels) - 2)]
    )
    if options.get("normalize_filters", True):
        filters *= 2 / (hertz[2:] - hertz[:-2])[:, None]
    return filters


def make_window(options):
    length = options["frame_length"]
    size = length + (not options.get("symmetric_window"))
    return {
        "hann": np.hanning(size),
        "hamming": np.hamming(size),
        "povey": np.hanning(size) ** 0.85,
        "rectangular": np.ones(size),
    }[options.get("window", "hann")][:length]


def compute_log_mel(samples, preset=None, **overrides):
    options = PRESETS.get(preset, {}) | overrides
    length = options["frame_length"]
    fft_length, padding = options.get("fft_length", length), options.get("padding", "reflect")
    x = samples.astype(np.float64) * options.get("input_scale", 1)
    x = np.pad(x, (0, options.get("padded_length", len(x)) - len(x)))
    if padding == "none":
        frames = np.lib.stride_tricks.sliding_window_view(x, length)
    else:
        x = np.pad(x, fft_length // 2, "reflect" if padding == "reflect" else "constant")
        start = (fft_length - length) // 2
        frames = np.lib.stride_tricks.sliding_window_view(x, fft_length)[:, start : start + length]
    frames = frames[:: options["hop_length"]][: -1 if options.get("drop_last_frame") else None]
    if options.get("remove_dc"):
        frames = frames - frames.mean(1, keepdims=True)
    frames = frames - options.get("preemphasis", 0) * np.hstack([frames[:, :1], frames[:, :-1]])
    power = options.get("power", 2)
    spectra = np.abs(np.fft.rfft(frames * make_window(options), fft_length)) ** power
    bands = spectra @ make_mel_filters(options, fft_length).T + options.get("log_offset", 0)
    factor = {"ln": np.log(10), "log10": 1, "decibels": 20 / power}[options.get("log_scale", "ln")]
    logs = factor * np.log10(np.maximum(bands, options.get("log_floor", 1e-10)))
    logs = np.maximum(logs, logs.max() - options.get("dynamic_range", np.inf))
    logs = (logs + options.get("output_offset", 0)) * options.get("output_scale", 1)
    return logs if options.get("frames_first") else logs.T
