"""Tiny corpora for `tutti init`, in which a word is a tone, in every layout that it takes."""

import json
import wave

import numpy as np

PITCHES = {"lo": 400, "mid": 1100, "high": 2600}


def write_wav(path, samples, rate=8000):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.shape[1] if samples.ndim == 2 else 1, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


def say(words, rng, rate=8000):
    """A word that has no pitch of its own gets the first."""
    pause = np.zeros(rate // 12)
    times = np.arange(rate // 6) / rate
    tones = [np.sin(2 * np.pi * PITCHES.get(word, 400) * times) for word in words]
    samples = np.concatenate([pause, *(part for tone in tones for part in (tone, pause))])
    return 6000 * samples + rng.normal(scale=200, size=len(samples))


def sentences(count, most_words, seed):
    rng = np.random.default_rng(seed)
    lengths = rng.integers(1, most_words + 1, size=count)
    return {f"u{i:02}": " ".join(rng.choice(list(PITCHES), n)) for i, n in enumerate(lengths)}


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def kaldi_directory(folder, texts, rate=8000):
    rng = np.random.default_rng(len(texts))
    for key, text in texts.items():
        write_wav(folder / f"{key}.wav", say(text.split(), rng, rate), rate)
    write_lines(folder / "wav.scp", [f"{key} {key}.wav" for key in texts])
    write_lines(folder / "text", [f"{key} {text}" for key, text in texts.items()])
    return folder


def manifest(folder, texts):
    kaldi_directory(folder / "audio", texts)
    entries = [{"audio_filepath": f"audio/{key}.wav", "text": text} for key, text in texts.items()]
    return write_lines(folder / "manifest.jsonl", map(json.dumps, entries))


def class_folders(folder, texts):
    rng = np.random.default_rng(len(texts))
    for key, word in texts.items():
        write_wav(folder / word / f"{key}.wav", say([word], rng))
    return folder
