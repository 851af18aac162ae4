"""Substitutions, deletions and insertions, judged by Kaldi's compute-wer."""

import random
import re
from dataclasses import astuple

import pytest

import tutti
from tables import kaldi

# What compute-wer counts on `cases(seed)`: words, substitutions, deletions, insertions.
KALDIS = {
    0: (1790, 164, 755, 579),
    1: (1553, 238, 595, 757),
    2: (1641, 362, 645, 639),
    3: (1564, 371, 656, 671),
}


def cases(seed):
    """Few words make many ties between alignments, which the kinds of error depend on."""
    rng = random.Random(seed)

    def text():
        n_words = int(rng.random() * 12)
        return " ".join("abcde"[int(rng.random() * (2 + seed))] for _ in range(n_words))

    return [(text(), text()) for _ in range(300)]


def ours(pairs):
    counts = [astuple(tutti.count_errors(*pair)) for pair in pairs]
    return tuple(map(sum, zip(*counts, strict=True)))


def compute_wer(pairs, folder):
    for side, name in enumerate(("ref", "hyp")):
        (folder / name).write_text("".join(f"u{i} {pair[side]}\n" for i, pair in enumerate(pairs)))
    said = kaldi("compute-wer", "--text", f"ark:{folder}/ref", f"ark:{folder}/hyp").decode()
    found = re.search(r"/ (\d+), (\d+) ins, (\d+) del, (\d+) sub", said)
    return tuple(int(found[i]) for i in (1, 4, 3, 2))


@pytest.mark.parametrize("seed", KALDIS)
def test_the_counts_that_kaldi_gave(seed):
    assert ours(cases(seed)) == KALDIS[seed]


@pytest.mark.parametrize("seed", KALDIS)
def test_against_kaldi_itself(seed, tmp_path):
    pairs = cases(seed)
    assert compute_wer(pairs, tmp_path) == KALDIS[seed]
    for pair in pairs[:10]:
        assert ours([pair]) == compute_wer([pair], tmp_path), pair


@pytest.mark.parametrize(
    ("reference", "said", "unit", "expected"),
    [
        ("a b", "b a", "words", (2, 0, 1, 1)),
        ("", "a", "words", (0, 0, 0, 1)),
        (" a\tb\u00a0c\u3000", "a  b c", "words", (3, 0, 0, 0)),
        ("One", "one", "words", (1, 1, 0, 0)),
        ("你好 世界 😀", "你 号世界😀", "characters", (5, 1, 0, 0)),
        ("caf\udce9 x", "cafe", "characters", (5, 1, 1, 0)),
    ],
)
def test_what_a_word_and_a_character_are(reference, said, unit, expected):
    assert astuple(tutti.count_errors(reference, said, unit)) == expected
