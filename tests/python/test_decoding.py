"""`tutti decode`, on a language in which each letter is a tone."""

import json
import math
import os
import re
import shutil
import wave

import numpy as np
import pytest

import harness
import tutti
from tables import kaldi, matrix, read_matrices, write_table
from tutti import layers, learners, readers

PITCHES = {"a": 500, "é": 1000, "语": 1700, " ": 2600}
WORDS = ["a", "é语", "语aé"]
FRONT_END = "--sample-frequency=8000 --num-mel-bins=12"


def write_wav(path, text, rate=8000, channels=1):
    t = np.arange(rate * 6 // 100) / rate
    tones = [np.sin(2 * np.pi * PITCHES[letter] * t) for letter in text]
    samples = np.concatenate([0 * t, *tones, 0 * t]) * 8000
    samples += np.random.default_rng(len(text)).normal(scale=100, size=len(samples))
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((channels, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").repeat(channels).tobytes())
    return path


def write_directory(folder, n, seed):
    rng = np.random.default_rng(seed)
    texts = {f"u{i:03}": " ".join(rng.choice(WORDS, rng.integers(1, 4))) for i in range(n)}
    paths = {key: write_wav(folder / f"{key}.wav", text) for key, text in texts.items()}
    (folder / "wav.scp").write_text(as_lines(paths))
    (folder / "text").write_text(as_lines(texts), encoding="utf-8")
    return texts


def as_lines(texts):
    return "".join(f"{key} {text}".strip() + "\n" for key, text in texts.items())


def train(path, streams, tokens, network, axis="text", epochs=12, **token_options):
    (path.parent / "tokens").write_text("\n".join(tokens), encoding="utf-8")
    features, texts = streams
    labels = readers.transcripts(texts, len(tokens), path.parent / "tokens", **token_options)
    reader = tutti.Reader({"x": features, "y": labels})
    tutti.seed(1)
    x = tutti.input(reader.dim("x"), sequence=True, name="x")
    z, loss = network(layers.Normalize()(x), tutti.input(len(tokens), axis=axis, name="y"))
    learner = learners.adam(z.parameters, lr=0.02)
    tutti.Trainer(z, loss, learners=learner, progress=[]).fit(reader, epochs=epochs, path=path)
    return path


def ctc_network(x, y):
    z = layers.Dense(5)(layers.Dense(24, tutti.tanh)(x))
    return z, tutti.ctc(z, y)


def train_ctc(path, features, texts):
    tokens = ["<space>", *"aé语"]
    return train(path, (features, texts), tokens, ctc_network, token_unit="characters")


@pytest.fixture(scope="module")
def training(tmp_path_factory):
    folder = tmp_path_factory.mktemp("train")
    write_directory(folder, 80, 0)
    return folder


@pytest.fixture(scope="module")
def model(training):
    features = readers.audio(training, FRONT_END, context=(3, 1), cmvn="mean")
    return train_ctc(training / "ctc", features, training)


@pytest.fixture
def data(tmp_path):
    return tmp_path / "test", write_directory(tmp_path / "test", 6, 1)


def decode(*arguments, **options):
    return harness.tutti("decode", *arguments, "--threads", 1, **options)


def counts(output, name="WER"):
    """Length, insertions, deletions and substitutions."""
    found = re.search(rf"%{name} \S+ \[ \d+ / (\d+), (\d+) ins, (\d+) del, (\d+) sub \]", output)
    return tuple(map(int, found.groups()))


def n_words(*texts):
    return len(" ".join(texts).split())


def test_a_kaldi_directory(model, data):
    folder, texts = data
    result = decode(model, folder)
    assert result.stdout == as_lines(texts)
    assert counts(result.stderr) == (n_words(*texts.values()), 0, 0, 0)
    assert result.stderr.endswith("%SER 0.00 [ 0 / 6 ]\nDecoded 6 of 6 utterances.\n")
    objects = decode(model, folder / "wav.scp", "--json", "--beam", 4).objects
    assert [(o["key"], o["text"], o["reference"]) for o in objects] == [
        (key, text, text) for key, text in texts.items()
    ]
    assert "%" not in decode(model, folder, "--references", "none").stderr


def test_a_script_of_audio_under_any_name(model, data):
    folder, texts = data
    (folder / "wav.scp").rename(folder / "a.scp")
    (folder / "b.scp").write_text(f"u000 cat {folder}/u000.wav |\n")
    result = decode(model, f"scp:{folder}/a.scp", folder / "b.scp", "--allow-commands")
    assert result.stdout == as_lines(texts) + f"u000 {texts['u000']}\n"
    assert "comes again in 1, such as 'u000'" in result.stderr
    assert "--allow-commands" in decode(model, folder / "b.scp", status=2).error


def test_several_kinds_of_data_at_once(model, tmp_path):
    manifest, paths = tmp_path / "a.jsonl", tmp_path / "paths"
    line = {"audio_filepath": "m.wav", "text": "a  unknown é语"}
    write_wav(tmp_path / "m.wav", "a é语")
    manifest.write_text(json.dumps(line) + "\n")
    paths.write_text(f"{write_wav(tmp_path / 'listed.wav', 'é语')}\n")
    write_wav(tmp_path / "speakers" / "bob" / "1.wav", "a")
    alone = [
        write_wav(tmp_path / name, "语aé", 44100) for name in ("b c.wav", "1/x.wav", "2/x.wav")
    ]
    result = decode(model, *alone, manifest, paths, tmp_path / "speakers")
    expected = dict.fromkeys(["b_c", tmp_path / "1/x", tmp_path / "2/x"], "语aé")
    assert result.stdout == as_lines(
        expected | {"m": "a é语", tmp_path / "listed": "é语", "bob/1": "a"}
    )
    assert (counts(result.stderr), counts(result.stderr, "CER")) == ((3, 0, 1, 0), (10, 0, 7, 0))
    assert "'bob/1' has no reference" in result.stderr
    assert "Decoded 6 of 6 utterances; only 1 have references." in result.stderr


@pytest.mark.parametrize(
    "content",
    [
        "\ufeffone.wav\ta\u00a0a \r\n\r\nsome/two é语\r\n",
        '#!MLF!#\n"*/one.lab"\na\na\n.\n"*/two.lab"\né语\n.\n',
        '{"audio_filepath": "one.wav", "text": "a a"}\n'
        '{"audio_filepath": "x/two.wav", "text": "é语"}',
    ],
)
def test_references_by_flag(model, tmp_path, content):
    (tmp_path / "ref").write_text(content, encoding="utf-8")
    files = [write_wav(tmp_path / name, "a") for name in ("one.wav", "two.wav")]
    assert counts(decode(model, *files, "--references", tmp_path / "ref").stderr) == (3, 0, 1, 1)


def damage(folder):
    (folder / "u000.wav").write_bytes(b"")
    (folder / "u001.wav").unlink()
    with wave.open(str(folder / "u002.wav"), "wb") as file:
        file.setparams((1, 2, 8000, 0, "NONE", ""))
        file.writeframes(bytes(20))
    script = folder / "wav.scp"
    script.write_text(re.sub(r"u003 .*\n", "", script.read_text()))
    return ["u000", "u001", "u002", "u003"]


def test_no_utterance_drops_out(model, data):
    folder, texts = data
    lost = damage(folder)
    result = decode(model, folder, "--json", status=2)
    assert {o["key"]: o["text"] for o in result.objects} == texts | dict.fromkeys(lost, "")
    assert [o["key"] for o in result.objects if "error" in o] == lost
    assert re.findall(r"'(\w+)' is not decoded", result.stderr) == lost
    causes = "it is empty", "No such file", "too few for a frame", "is not in the data"
    errors = [o["error"] for o in result.objects if "error" in o]
    assert all(cause in error for cause, error in zip(causes, errors, strict=True)), errors
    assert counts(result.stderr) == (n_words(*texts.values()), 0, n_words(*map(texts.get, lost)), 0)
    assert result.error == "4 of 6 utterances failed; their references count as errors"

    result = decode(model, *(folder / f"{key}.wav" for key in texts), status=2)
    assert result.stdout == as_lines(texts | dict.fromkeys(lost[:3], ""))
    with pytest.warns(tutti.TrainingWarning):
        found = tutti.decode(model, folder)
    assert (found.failed, found.accuracy) == (4, pytest.approx(2 / 6))
    assert [t.key for t in found.transcripts if t.failure] == lost


def test_subfolders_that_characters_can_spell_get_a_warning(model, tmp_path):
    write_wav(tmp_path / "é" / "1.wav", "a")
    assert "such as 'é', are taken for what is said" in decode(model, tmp_path).stderr


def test_a_line_without_a_key_fails_too(model, tmp_path):
    write_wav(tmp_path / "m.wav", "a")
    (tmp_path / "a.json").write_text('{"audio_filepath": "m.wav"}\n{"audio_filepath": \n')
    result = decode(model, tmp_path / "a.json", status=2)
    assert result.stdout == "m a\n" and "a.json:2: bad JSON" in result.stderr
    assert "1 line of the data could not be read" in result.error


def test_the_summary_is_kaldis(model, data, tmp_path):
    folder, _ = data
    damage(folder)
    text = folder / "text"
    text.write_text(text.read_text("utf-8").replace(" é语", " x a"), "utf-8")
    result = decode(model, folder, status=2)
    (tmp_path / "said").write_text(result.stdout, "utf-8")
    lines = kaldi("compute-wer", "--text", f"ark:{text}", f"ark:{tmp_path}/said").decode()
    assert set(lines.splitlines()[:2]) <= set(result.stderr.splitlines())


def test_any_number_of_workers_gives_the_same(model, tmp_path):
    write_directory(tmp_path, 200, 2)
    damage(tmp_path)
    results = [decode(model, tmp_path, "--json", "--beam", 3, "-n", n, status=2) for n in (1, 3)]
    assert len(results[0].objects) == 200
    assert results[0] == results[1]


def test_which_audio_is_accepted(model, tmp_path):
    stereo = write_wav(tmp_path / "stereo.wav", "é语", channels=2)
    slow = write_wav(tmp_path / "slow.wav", "é语", 7900)
    refused = decode(model, stereo, slow, status=2).stderr
    assert "has 2 channels" in refused and "allow-upsample" in refused
    result = decode(model, stereo, slow, "--channel", 0, "--allow-upsample")
    assert result.stdout == "stereo é语\nslow é语\n"


def test_stored_features_are_read_as_in_training(model, training, data, tmp_path):
    folder, texts = data
    for part in (training, folder):
        table = f"ark,scp:{part}/feats.ark,{part}/feats.scp"
        harness.tutti("features", *FRONT_END.split(), part, table)
    stored_frames = read_matrices((folder / "feats.ark").read_bytes())
    for key, frames in stored_frames.items():
        harness.write_htk(tmp_path / f"{key}.fbk", frames)
    (tmp_path / "htk.scp").write_text("".join(f"{key}={key}.fbk\n" for key in texts))
    of_audio = tutti.decode(model, folder).transcripts
    for stored in (folder / "feats.ark", f"scp:{folder}/feats.scp", tmp_path / "htk.scp"):
        assert tutti.decode(model, stored, references=folder).transcripts == of_audio

    features = readers.table(training / "feats.scp", 12, context=(3, 1), cmvn="mean")
    of_table = train_ctc(tmp_path / "ctc", features, training)
    network, found = tutti.load(of_table), tutti.decode(of_table, folder).transcripts
    for frames, transcript in zip(stored_frames.values(), found, strict=True):
        places = (np.arange(len(frames))[:, None] + np.arange(-3, 2)).clip(0, len(frames) - 1)
        logits = network((frames - frames.mean(0))[places].reshape(len(frames), -1))
        best_path = (logits.max(1) - np.logaddexp.reduce(logits, 1)).sum()
        assert transcript.log_probability == pytest.approx(best_path, abs=1e-3)
    assert "trained on features" in decode(of_table, folder / "wav.scp", status=2).error

    (tmp_path / "u001.fbk").unlink()
    empty = write_table(tmp_path / "a.ark", {"e": matrix(np.ones((0, 0))), "f": matrix([[1] * 12])})
    result = decode(of_table, tmp_path / "htk.scp", empty, "--json", status=2)
    assert [o["key"] for o in result.objects if "error" in o] == ["u001", "e"]
    assert "u001.fbk: No such file" in result.objects[1]["error"]
    (tmp_path / "b.scp").write_text(f"lost lost.ark:3\n{(folder / 'feats.scp').read_text()}")
    assert (
        "lost.ark" in decode(of_table, tmp_path / "b.scp", "--json", status=2).objects[0]["error"]
    )
    wide = write_table(tmp_path / "a.ark", {"f": matrix(np.ones((3, 13)))})
    assert (
        "13 values a frame, but the model is trained with 12"
        in decode(of_table, wide, status=2).error
    )


def test_a_model_remembers_how_it_took_its_audio(tmp_path):
    write_wav(tmp_path / "u.wav", "a", 7000, channels=2)
    (tmp_path / "wav.scp").write_text("u u.wav\n")
    (tmp_path / "text").write_text("u a\n")
    stats = write_table(tmp_path / "cmvn.ark", {"u": matrix([[50] * 12 + [5], [0] * 13])})
    cmvn = {"kind": "mean", "stats": stats}
    features = readers.audio(tmp_path, f"{FRONT_END} --channel=1 --allow-upsample", cmvn=cmvn)
    model = train_ctc(tmp_path / "ctc", features, tmp_path)
    found = decode(model, tmp_path, "--json")
    given = decode(model, tmp_path / "u.wav", "--json", "--cmvn-stats", stats)
    own = decode(model, tmp_path / "u.wav", "--json")
    assert ["--cmvn-stats" in result.stderr for result in (found, given, own)] == [0, 0, 1]
    scores = [result.objects[0]["log_probability"] for result in (found, given, own)]
    assert scores[0] == scores[1] != scores[2]


def test_a_classifier_on_folders(tmp_path):
    def network(x, y):
        z = layers.Dense(3)(tutti.mean_over_time(x))
        return z, tutti.cross_entropy_with_softmax(z, y)

    folder = tmp_path / "data"
    for word in WORDS:
        write_wav(folder / word / "1.wav", word)
    streams = readers.audio(folder, FRONT_END), folder
    model = train(tmp_path / "model", streams, WORDS, network, "sequence", 40)
    shutil.copytree(folder / "a", folder / "other")
    result = decode(model, folder, "--json")
    assert [o["text"] for o in result.objects] == ["a", "a", *WORDS[1:]]
    assert result.objects[0]["probability"] == pytest.approx(
        math.exp(result.objects[0]["log_probability"])
    )
    assert result.stderr == "%Accuracy 75.00 [ 3 / 4 ]\nDecoded 4 of 4 utterances.\n"


SEQ2SEQ = """command = train
modelPath = model
train = [
    action = train
    BrainScriptNetworkBuilder = {
        features = Input {12}
        words = Input {5, dynamicAxis = 'text'}
        encoded = TDNNLayer {12, 3, stride = 2, activation = Tanh} (MeanVarNorm (features))
        z = Sequential (
            DelayLayer {} : EmbeddingLayer {12} : RecurrentLSTMLayer {12} :
            ResidualLayer {AttentionLayer {12, memory = encoded}} : LinearLayer {5}
        ) (words)
        loss = CrossEntropyWithSoftmax (words, z, tag = 'criterion')
    }
    SGD = [ gradUpdateType = adam; learningRatesPerMB = 0.02; minibatchSize = 200; maxEpochs = 80 ]
    reader = [
        readerType = HTKMLFReader; frameMode = false
        features = [ audio = wav.scp; frontEnd = [ sampleFrequency = 8000; numMelBins = 12 ] ]
        words = [
            textFile = text; labelMappingFile = tokens; labelDim = 5
            tokenUnit = characters; endToken = "</s>"
        ]
    ]
]
"""


def test_seq2seq_from_a_config(tmp_path):
    texts = dict(enumerate([*WORDS, "a a"]))
    paths = {key: write_wav(tmp_path / f"{key}.wav", text) for key, text in texts.items()}
    (tmp_path / "wav.scp").write_text(as_lines(paths))
    (tmp_path / "text").write_text(as_lines(texts), "utf-8")
    (tmp_path / "tokens").write_text("\n".join(["</s>", "<space>", *"aé语"]), "utf-8")
    (tmp_path / "config").write_text(SEQ2SEQ)
    harness.run("config", "--threads", 1, cwd=tmp_path)
    result = decode(tmp_path / "model", tmp_path)
    assert result.stdout == as_lines(texts) and "WARNING" not in result.stderr


def test_refusals(model, data, tmp_path):
    folder, _ = data
    hybrid = harness.ROOT / "tests" / "e2e" / "formats" / "1" / "model"
    (tmp_path / "twice").write_text("u000 a\nu000 b\n")
    (tmp_path / "lexicon").write_text("one w ah n\n")
    (tmp_path / "others").write_text("v000 a\n")
    os.mkfifo(tmp_path / "pipe")
    for arguments, message in [
        ((model, folder, "--references", tmp_path / "others"), "whose keys are like 'v000'"),
        ((model, folder, "--words", tmp_path / "pipe", "-n", 2), "can be read only once"),
        ((hybrid, folder), "command=write | latgen-faster-mapped"),
        ((model, folder, tmp_path / "none"), "there is no file or folder"),
        ((model, folder, "--max-tokens", 5), "only a sequence-to-sequence model"),
        ((model, folder, "--tokens", "t"), "has its own list of tokens"),
        ((model, folder, "--references", tmp_path / "twice"), "twice:2: 'u000' has another"),
        ((model, folder, "--words", tmp_path / "lexicon"), "lexicon:1: expected nothing after"),
    ]:
        result = decode(*arguments, status=2)
        assert message in result.error and not result.stdout
