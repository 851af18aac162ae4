"""Features beside Kaldi's, `tutti features`, and training from audio."""

import re
import shutil
import subprocess
import wave

import numpy as np
import pytest

from harness import read_safetensors, run, tutti


def matrices(path):
    """Reads a binary archive of float matrices."""
    content, found, at = path.read_bytes(), {}, 0
    while at < len(content):
        end = content.index(b" \0BFM ", at)
        rows, columns = (int.from_bytes(content[i : i + 4], "little") for i in (end + 7, end + 12))
        values = np.frombuffer(content, "<f4", rows * columns, end + 16)
        found[content[at:end].decode()] = values.reshape(rows, columns)
        at = end + 16 + values.nbytes
    return found


def assert_same(found, expected, relative=0.0):
    for key, values in expected.items():
        np.testing.assert_allclose(found[key], values, rtol=relative, atol=1e-3, err_msg=key)


def features(folder, data, *options):
    tutti("features", data, folder / "ours.ark", *options)
    return matrices(folder / "ours.ark")


def write_wav(path, samples, rate=16000):
    with wave.open(str(path), "wb") as file:
        file.setparams((samples.ndim, 2, rate, 0, "NONE", ""))
        file.writeframes(samples.astype("<i2").tobytes())


@pytest.fixture
def sounds(tmp_path):
    """A Kaldi directory of two noisy chirps, one with digital silence in it."""
    folder = tmp_path / "data"
    folder.mkdir()
    for name, n in {"a": 16000, "b": 4321}.items():
        samples = 3000 * np.sin(np.arange(n) ** 2 / 2e4) + 200
        samples += np.random.default_rng(n).normal(scale=1000, size=n)
        samples[5000:7000] = 0
        write_wav(folder / f"{name}.wav", samples)
    (folder / "wav.scp").write_text("a a.wav\nb b.wav\n")
    return folder


@pytest.fixture(scope="session")
def digits(shared):
    return shared / "data" / "digits"


def kaldi(program, *words, cwd):
    if not shutil.which(program):
        pytest.skip(f"Kaldi's {program} is not on PATH")
    subprocess.run([program, *map(str, words)], cwd=cwd, check=True, capture_output=True)


@pytest.mark.parametrize("part", ["train", "dev", "test"])
def test_filterbanks_of_the_digits_are_kaldis(digits, tmp_path, part):
    found = features(tmp_path, digits / "wav" / part, f"--config={digits}/kaldi/fbank.conf")
    expected = matrices(digits / "kaldi" / f"{part}.ark")
    assert list(found) == list(expected)
    assert_same(found, expected)


def test_mfccs_and_deltas_of_the_digits_are_kaldis(digits, tmp_path):
    options = ["--delta-order=2", f"--config={digits}/kaldi/mfcc.conf"]
    found = features(tmp_path, digits / "wav" / "test", *options)
    assert_same(found, matrices(digits / "samples" / "mfcc-deltas.ark"))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        ("fbank", ""),
        ("fbank", "--num-mel-bins=80 --snip-edges=false --high-freq=-400 --use-energy=true"),
        ("fbank", "--use-energy=true --htk-compat=true --raw-energy=false --energy-floor=2"),
        ("fbank", "--round-to-power-of-two=false --window-type=hamming --use-power=false"),
        ("fbank", "--round-to-power-of-two=false --frame-length=28.875 --window-type=hanning"),
        ("fbank", "--use-log-fbank=false --window-type=rectangular --remove-dc-offset=false"),
        ("fbank", "--vtln-warp=0.9 --window-type=blackman --blackman-coeff=0.4"),
        ("fbank", "--vtln-warp=1.15 --window-type=sine --preemphasis-coefficient=0"),
        ("fbank", "--frame-length=50 --frame-shift=12.5 --subtract-mean=true --low-freq=0"),
        ("mfcc", ""),
        ("mfcc", "--use-energy=false --num-mel-bins=40 --num-ceps=40 --cepstral-lifter=0"),
        ("mfcc", "--htk-compat=true --use-energy=false"),
        ("mfcc", "--htk-compat=true --energy-floor=1"),
    ],
)
def test_each_option_does_what_kaldis_does(sounds, kind, options):
    words = ["--dither=0", *options.split(), "scp:wav.scp", "ark:theirs.ark"]
    kaldi(f"compute-{kind}-feats", *words, cwd=sounds)
    found = features(sounds, sounds, f"--feature-type={kind}", *options.split())
    assert_same(found, matrices(sounds / "theirs.ark"), 1e-4 if "log-fbank" in options else 0)


def test_segments_and_deltas_are_kaldis(sounds):
    times = "end a 0.33333 -1\nnear a 0.00004 1.005\nfar a 0 1.7\nin b 0.10047 0.23456\n"
    (sounds / "segments").write_text(times)
    deltas = ["--delta-order=3", "--delta-window=3"]
    kaldi("extract-segments", "scp:wav.scp", "segments", "ark:wav.ark", cwd=sounds)
    kaldi("compute-fbank-feats", "--dither=0", "ark:wav.ark", "ark:statics.ark", cwd=sounds)
    kaldi("add-deltas", *deltas, "ark:statics.ark", "ark:theirs.ark", cwd=sounds)
    found, expected = features(sounds, sounds, *deltas), matrices(sounds / "theirs.ark")
    assert list(found) == list(expected) == ["end", "near", "in"]
    assert_same(found, expected)


def test_features_go_into_a_folder_with_their_script(sounds):
    assert "2 utterances, 123 frames of 23 values" in tutti("features", sounds, sounds).stderr
    dumped = tutti("dump", sounds / "feats.scp", "--json").objects
    found = {record["key"]: np.float32(record["values"]) for record in dumped}
    assert_same(found, matrices(sounds / "feats.ark"))


def test_a_failure_leaves_the_old_archive_and_every_input(sounds):
    tutti("features", sounds, sounds)
    before = {path: path.read_bytes() for path in sounds.iterdir()}
    over_its_list = tutti("features", sounds, sounds / "wav.ark", status=2)
    assert "would replace the input" in over_its_list.error
    assert "no option 'bins'" in tutti("features", sounds, sounds, "--bins=3", status=2).error
    refusal = tutti("features", sounds, sounds, "--sample-frequency=8000", status=2).error
    assert refusal.startswith(f"{sounds}/wav.scp:1: ") and "allow-downsample" in refusal
    assert {path: path.read_bytes() for path in sounds.iterdir()} == before


def test_commands_need_the_flag_and_must_succeed(sounds):
    plain = features(sounds, sounds)
    script = sounds / "commands.scp"
    script.write_text(f"a cat '{sounds}/a.wav' |\nb head -c 4000 '{sounds}/b.wav' && false |\n")
    words = ["features", script, sounds / "ours.ark"]
    assert "--allow-commands" in tutti(*words, status=2).error
    failure = tutti(*words, "--allow-commands", status=2).error
    assert "commands.scp:2: " in failure and "exit status 1" in failure
    found = features(sounds, script, "--allow-commands", "--max-errors=1")
    assert list(found) == ["a"] and np.array_equal(found["a"], plain["a"])


def test_dump_gives_the_samples(tmp_path):
    samples = np.array([[0, 1], [-32768, 32767], [5, -7]])
    write_wav(tmp_path / "two channels.wav", samples, 8000)
    expected = {"key": "two_channels", "sample_rate": 8000, "values": samples.tolist()}
    assert tutti("dump", tmp_path / "two channels.wav", "--json").objects == [expected]


def test_features_refuses_to_write_a_key_twice(sounds, tmp_path):
    (tmp_path / "list").write_text(f"{next(sounds.rglob('*.wav'))}\n" * 2)
    policies = ["--allow-upsample", "--allow-downsample", "--channel=0"]
    result = tutti("features", tmp_path / "list", tmp_path / "a.ark", *policies, status=2)
    assert "list:2: a second utterance has the key" in result.error
    assert not (tmp_path / "a.ark").exists()


def test_dump_points_from_a_list_to_its_features(sounds):
    assert "tutti features" in tutti("dump", sounds / "wav.scp", status=2).error


CONFIG = """command = train:test
modelPath = $Out$/model
reproducible = true
train = [
    action = train
    SimpleNetworkBuilder = [
        layerSizes = 200:32:60
        layerTypes = RectifiedLinear
        trainingCriterion = CrossEntropyWithSoftmax
        evalCriterion = ClassificationError
        applyMeanVarNorm = true
    ]
    SGD = [
        minibatchSize = 256
        learningRatesPerMB = 0.3
        maxEpochs = 2
    ]
    reader = [
        speedPerturbation = 0.9:1.0:1.1
        features = [
            audio = $Digits$/wav/dev
            contextWindow = 3:1
            frontEnd = [ config = $Digits$/kaldi/fbank.conf ; low-freq = 60 ]
            specAugment = [ frequencyWidth = 4 ]
        ]
        labels = [ mlfFile = $Digits$/htk/dev.mlf ]
    ]
]
test = [
    action = test
    reader = [
        features = [ audio = $Digits$/wav/test ]
        labels = [ mlfFile = $Digits$/htk/test.mlf ]
    ]
]
readerType = HTKMLFReader
labelDim = 60
labelMappingFile = $Digits$/htk/state.list
"""


@pytest.fixture
def train(digits, tmp_path):
    config = tmp_path / "audio.cntk"
    config.write_text(CONFIG)

    def start(name, *overrides, **options):
        places = [f"Digits={digits}", f"Out={tmp_path / name}"]
        return run(config, *places, *overrides, env={"TUTTI_CACHE": tmp_path / "cache"}, **options)

    return start


@pytest.mark.parametrize("mode", ["frameMode=true", "frameMode=false"])
def test_augmented_training_is_the_same_on_any_workers(train, tmp_path, mode):
    one, two = (train(f"{n}", mode, workers=n) for n in (1, 2))
    assert "WARNING" not in one.stderr
    assert one.column("epoch", "params_hash") == two.column("epoch", "params_hash")
    assert one.column("eval", "metric") == two.column("eval", "metric")
    assert one.column("eval", "metric")[0] < 0.9
    assert sum(file.stat().st_size for file in (tmp_path / "cache").rglob("*")) < 300_000


def test_augmentation_changes_training_and_nothing_else(train, tmp_path):
    changes = ["", "speedPerturbation=1", "features=[specAugment=false]"]
    runs = [
        train(f"{i}", f"train=[SGD=[epochSize=5000]; reader=[{change}]]", "command=train")
        for i, change in enumerate(changes)
    ]
    assert len({result.column("epoch", "params_hash")[0] for result in runs}) == 3
    models = [read_safetensors(tmp_path / f"{i}" / "model")[0] for i in range(3)]
    (mean,) = (name for name in models[0] if "mean" in name.lower())
    assert all(np.array_equal(model[mean], models[0][mean]) for model in models)


def test_the_front_end_travels_in_the_model(digits, train, tmp_path):
    scores = train("m").column("eval", "loss")
    (info,) = tutti("info", tmp_path / "m" / "model", "--json").objects
    assert info["front_ends"]["features"]["context"] == [3, 1]
    assert "--low-freq=60" in info["front_ends"]["features"]["settings"].split()
    assert "--num-mel-bins=40\n" in tutti("info", tmp_path / "m" / "model").stdout
    assert train("m", "command=test").column("eval", "loss") == scores

    places = [f"Digits={digits}", f"Out={tmp_path / 'm'}"]
    for commands in ("test", "train:test"):
        tutti("check", tmp_path / "audio.cntk", *places, f"command={commands}")

    def refusal(change):
        return train("m", "command=test", f"test=[reader=[features=[{change}]]]", status=2).error

    expected = "the front end has low-freq = 20, but the network is trained with 60"
    assert expected in refusal("frontEnd=[lowFreq=20]")
    assert "the context is 2:2" in refusal("contextWindow=5")


def test_the_front_end_comes_along_with_the_first_layer(digits, train, tmp_path):
    short = ["command=train", "train=[SGD=[epochSize=1000; maxEpochs=1]]"]
    train("old", *short)
    short.append(f"startFrom={tmp_path}/old/model")

    def low_freq(name, *overrides):
        train(name, *short, *overrides)
        front_ends = read_safetensors(tmp_path / name / "model")[1]["front_ends"]
        return re.search(r"low-freq=(\d+)", front_ends)[1]

    unsaid = "train=[reader=[features=[frontEnd=default; contextWindow=default]]]"
    other = "train=[reader=[features=[frontEnd=[low-freq=90]]]]"
    assert low_freq("kept", unsaid) == "60"
    tutti("check", tmp_path / "audio.cntk", f"Digits={digits}", f"Out={tmp_path}/c", *short, unsaid)
    assert "trained with 60" in train("refused", *short, other, status=2).error
    assert low_freq("replaced", other, "replaceLayers=?0") == "90"
    (tmp_path / "replaced" / "model").replace(tmp_path / "old" / "model")
    assert low_freq("kept", unsaid, "train=[SGD=[maxEpochs=2]]") == "60"


def test_a_resume_takes_other_augmentation_but_no_other_front_end(train):
    def resume(epochs, change, **options):
        keys = f"train=[SGD=[epochSize=1000; maxEpochs={epochs}]; reader=[{change}]]"
        return train("m", keys, "command=train", **options)

    resume(1, "")
    changed = resume(2, "speedPerturbation=0.8:1.2")
    assert "speedPerturbation was 0.9:1:1.1, and is now 0.8:1.2" in changed.stderr
    error = resume(3, "features=[frontEnd=[low-freq=90]]", status=2).error
    assert "the front end was --low-freq=60, and is now --low-freq=90." in error
