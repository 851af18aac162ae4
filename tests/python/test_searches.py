"""The searches, judged by trying every text, and by PyTorch's CTC loss."""

import itertools
import math
from collections import defaultdict

import numpy as np
import pytest
import torch

import tutti
from tables import matrix, write_table
from tutti import layers, learners

LETTERS = ["a", "b", "<space>"]
EVERYTHING = 2000  # a beam that drops nothing here


def save(folder, z, loss, names):
    """Returns a function that decodes arrays with that network."""
    tutti.Trainer(z, loss, learners=learners.sgd(z.parameters, lr=0.1)).save(folder / "model")
    (folder / "tokens").write_text("\n".join(names))

    def decode(arrays, words=None, **options):
        table = write_table(folder / "a.ark", {f"u{i}": matrix(x) for i, x in enumerate(arrays)})
        if words:
            options["words"] = folder / "words"
            options["words"].write_text("\n".join(words))
        found = tutti.decode(folder / "model", table, tokens=folder / "tokens", **options)
        assert found.failed == 0
        return found.transcripts

    return decode


def ctc_decoder(folder, names, blank=None):
    """Its features are its logits."""
    x = tutti.input(4, sequence=True)
    z = x + tutti.parameter((4,), 0.0)
    tokens = tutti.input(len(names), axis="text")
    return save(folder, z, tutti.ctc(z, tokens, blank=blank), names)


def log_softmax(logits):
    return torch.tensor(logits, dtype=torch.float64).log_softmax(-1).numpy()


def random_logits(seed, lengths):
    rng = np.random.default_rng(seed)
    return [rng.normal(scale=1.5, size=(n, 4)).astype("f4") for n in lengths]


def collapse(path, blank):
    return tuple(token for token, _ in itertools.groupby(path) if token != blank)


def all_texts(logits, blank):
    scores, sums = log_softmax(logits).tolist(), defaultdict(float)
    for path in itertools.product(range(4), repeat=len(scores)):
        sums[collapse(path, blank)] += math.exp(sum(map(list.__getitem__, scores, path)))
    return sums


def spell(tokens, names):
    said = [names[token] for token in tokens]
    return "".join(said).replace("<space>", " ") if "<space>" in names else " ".join(said)


def tidy(text):
    return " ".join(text.split())


def is_allowed(text, words):
    return not words or not text or all(word in words for word in text.split(" "))


@pytest.mark.parametrize(
    ("names", "blank", "words"),
    [
        (["x", "y", "z"], 3, None),
        (["-", "x", "y", "z"], 0, None),
        (["x", "y", "z"], 3, ["z", "x"]),
        (LETTERS, 3, None),
        (LETTERS, 3, ["ab", "abb", "b", "aa"]),
    ],
)
def test_a_wide_beam_finds_the_likeliest_text(tmp_path, names, blank, words):
    arrays = random_logits(1, [1, 2, 3, 4, 5, 6] * 3)
    found = ctc_decoder(tmp_path, names, blank)(arrays, words, beam=EVERYTHING)
    for logits, transcript in zip(arrays, found, strict=True):
        sums = all_texts(logits, blank)
        best = max((t for t in sums if is_allowed(spell(t, names), words)), key=sums.get)
        assert transcript.text == tidy(spell(best, names))
        assert transcript.log_probability == pytest.approx(math.log(sums[best]), abs=1e-9)
        scores, target = torch.tensor(log_softmax(logits)), torch.tensor([best], dtype=torch.long)
        loss = torch.nn.functional.ctc_loss(
            scores[:, None], target, [len(logits)], [len(best)], blank, "sum"
        )
        assert transcript.log_probability == pytest.approx(-loss.item(), abs=1e-9)


def test_greedy_follows_the_best_alignment(tmp_path):
    arrays = random_logits(2, [1, 7, 40])
    for logits, found in zip(arrays, ctc_decoder(tmp_path, "xyz")(arrays), strict=True):
        assert found.text == spell(collapse(logits.argmax(1), 3), list("xyz"))
        assert found.log_probability == pytest.approx(log_softmax(logits).max(1).sum())


def textbook_search(logits, width):
    beam = {(): (1.0, 0.0)}
    for p in np.exp(log_softmax(logits)):
        after = defaultdict(lambda: np.zeros(2))
        for prefix, (in_blank, in_token) in beam.items():
            after[prefix] += (in_blank + in_token) * p[3], in_token * p[prefix[-1]] if prefix else 0
            for token in range(3):
                repeats = prefix[-1:] == (token,)
                after[(*prefix, token)][1] += p[token] * (in_blank + (0 if repeats else in_token))
        beam = dict(sorted(after.items(), key=lambda item: -sum(item[1]))[:width])
    best = next(iter(beam))
    return best, math.log(sum(beam[best]))


@pytest.mark.parametrize("width", [2, 5])
def test_a_narrow_beam_merges_prefixes_that_come_back(tmp_path, width):
    arrays = random_logits(3, [30] * 20)
    found = ctc_decoder(tmp_path, "xyz")(arrays, beam=width)
    for logits, transcript in zip(arrays, found, strict=True):
        best, score = textbook_search(logits, width)
        assert transcript.text == spell(best, list("xyz"))
        assert transcript.log_probability == pytest.approx(score)


def test_a_narrow_beam_ends_on_a_whole_word(tmp_path):
    sure = 9 * np.eye(4, dtype="f4")
    decode = ctc_decoder(tmp_path, LETTERS)
    (found,) = decode([sure[[1, 2, 0, 1, 0]]], ["b", "abab"], beam=1)
    assert found.text == "b b"
    with pytest.warns(tutti.TrainingWarning, match="cannot write 1 of the words, such as 'c' on"):
        decode([sure], ["b", "c"])
    with pytest.raises(tutti.DataError, match="lists no word that the model's tokens can write"):
        decode([sure], ["c"])


def seq2seq(read=tutti.past_value):
    """Its decoder takes frames at two rates, and a value for each sequence that has two axes."""
    tutti.seed(5)
    x, y = tutti.input(4, sequence=True, name="x"), tutti.input(4, axis="text", name="y")
    encoded = layers.LSTM(6)(x)
    state = layers.LSTM(6)(read(layers.Embedding(5)(y)), initial_output=tutti.last(encoded))
    state = layers.Attention(causal=True)(state) + state
    slow = layers.Attention(heads=2)(state, memory=tutti.subsample(encoded, stride=2))
    mean = tutti.broadcast_over_time(tutti.reshape(tutti.mean_over_time(encoded), (2, 3)), y)
    both = tutti.splice(layers.Attention()(state, memory=encoded), slow, tutti.reshape(mean, (6,)))
    z = layers.Dense(4)(tutti.splice(both, state))
    rng = np.random.default_rng(0)
    for parameter in z.parameters:
        parameter.value = rng.normal(size=parameter.shape)
    z = z + 4 * tutti.broadcast_over_time(tutti.first(x), y)
    is_early = 1 - tutti.reduce_sum(tutti.past_value(y, offset=2))  # or all texts would be empty
    z = z - tutti.splice(0 * is_early, 0 * is_early, 0 * is_early, 40 * is_early)
    return z, tutti.cross_entropy_with_softmax(z, y)


def force(model, features, texts):
    """The log probability of each token of each text, by the whole network."""
    all_logits = model({"x": [features] * len(texts), "y": [list(text) for text in texts]})
    return [log_softmax(logits) for logits in all_logits]


@pytest.mark.filterwarnings("ignore:.*limit on tokens")
@pytest.mark.parametrize("words", [None, ["aba", "bab", "b", "aa"]])
def test_seq2seq_finds_the_likeliest_text(tmp_path, words):
    z, loss = seq2seq()
    arrays = random_logits(4, [1, 2, 3, 5, 8, 13] * 2)
    found = save(tmp_path, z, loss, [*LETTERS, "</s>"])(arrays, words, beam=200, max_tokens=4)
    texts = [t for n in range(5) for t in itertools.product(range(3), repeat=n)]
    texts = [(*t, 3) for t in texts if is_allowed(spell(t, LETTERS), words)]
    for features, transcript in zip(arrays, found, strict=True):
        forced = zip(force(tutti.Model(z), features, texts), texts, strict=True)
        scores = [scores[range(len(text)), text].sum() for scores, text in forced]
        assert transcript.text == tidy(spell(texts[np.argmax(scores)][:-1], LETTERS))
        assert transcript.log_probability == pytest.approx(max(scores), abs=1e-4)
    assert len({transcript.text for transcript in found}) > 1


def test_seq2seq_with_a_beam_of_one_is_greedy_up_to_its_limit(tmp_path):
    z, loss = seq2seq()
    arrays, model, n_cut = random_logits(4, [1, 2, 3, 5, 8, 13] * 2), tutti.Model(z), 0
    with pytest.warns(tutti.TrainingWarning, match="limit on tokens") as warnings:
        found = save(tmp_path, z, loss, [*"xyz", "</s>"])(arrays, beam=1, max_tokens=5)
    for features, transcript in zip(arrays, found, strict=True):
        said = []
        while len(said) <= 5 and said[-1:] != [3]:
            said.append(force(model, features, [[*said, 0]])[0][-1].argmax())
        assert transcript.text == spell(said[:-1], list("xyz"))
        n_cut += said[-1] != 3
    assert 0 < len(warnings) == n_cut < len(arrays)


@pytest.mark.parametrize(
    "read",
    [
        lambda y: y,
        tutti.future_value,
        lambda y: layers.LSTM(3, direction="both_ways")(tutti.past_value(y)),
        lambda y: layers.Attention()(tutti.past_value(y)),
        lambda y: tutti.broadcast_over_time(tutti.last(tutti.past_value(y)), y),
    ],
)
def test_a_decoder_that_sees_its_answer_is_refused(tmp_path, read):
    with pytest.raises(tutti.UnsupportedError, match="sees the very tokens of 'y'"):
        save(tmp_path, *seq2seq(read), [*"xyz", "</s>"])(random_logits(0, [3]))


def test_seq2seq_needs_an_end_token(tmp_path):
    with pytest.raises(tutti.UsageError, match="the model has no end token"):
        save(tmp_path, *seq2seq(), "wxyz")(random_logits(0, [3]))


def test_a_classifier_gives_its_class_and_probability(tmp_path):
    z = tutti.mean_over_time(tutti.input(4, sequence=True)) + tutti.parameter((4,), 0.0)
    loss = tutti.cross_entropy_with_softmax(z, tutti.input(4, axis="sequence"))
    decode, arrays = save(tmp_path, z, loss, "wxyz"), random_logits(5, [1, 2, 3, 4, 5, 6])
    for features, free, held in zip(arrays, decode(arrays), decode(arrays, "yz"), strict=True):
        scores = log_softmax(features.mean(0))
        assert (free.text, held.text) == ("wxyz"[scores.argmax()], "yz"[scores[2:].argmax()])
        assert free.log_probability == pytest.approx(scores.max(), abs=1e-6)
    with pytest.raises(tutti.UsageError, match="no use for a beam"):
        decode(arrays, beam=4)
