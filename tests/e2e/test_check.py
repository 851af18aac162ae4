"""`tutti check`, and what training says of the data that it skips."""

import math
import re
import struct
import wave

import numpy as np
import pytest

from harness import READER, TUTTI, finish, run, start, tutti, write_htk

LSTM = "train=[SimpleNetworkBuilder=[rnnType=LSTM; layerSizes=24:7:6:5; recurrentLayer=1]]"


def check(corpus, *arguments, status=2, **options):
    return tutti("check", corpus.config, *arguments, "--json", status=status, **options)


def assert_problems(result, *patterns):
    """Each pattern matches just one problem, and no problem is left over."""
    problems = result.column("problem", "message")
    for pattern in patterns:
        assert sum(bool(re.search(pattern, p)) for p in problems) == 1, (pattern, problems)
    assert len(problems) == len(patterns), problems
    assert result.column("checked", "problems") == [len(patterns)]


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), count=1)
    assert count == 1
    path.write_text(text)


def append(path, text):
    path.write_text(path.read_text() + text)


def entry(path, key):
    return re.search(rf'"{key}.lab"\n[^"]*', path.read_text())[0]


def spoil(corpus, part, key):
    frames = corpus.utterances[part][key][0].copy()
    frames[3, 1] = np.nan
    write_htk(corpus.features_path(key), frames)


def test_sound_data_is_described_and_nothing_is_written(corpus):
    before = sorted(corpus.folder.rglob("*"))
    in_a_batch_script = {"SLURM_JOB_ID": "7", "SLURM_NTASKS": "4", "SLURM_PROCID": "0"}
    result = check(corpus, "-n", 3, "--plan", status=0, env=in_a_batch_script)
    assert sorted(corpus.folder.rglob("*")) == before
    frames = [corpus.n_frames(part) for part in ("train", "dev", "test")]
    assert result.column("data", "samples") == frames
    assert result.column("data", "hours") == pytest.approx([n / 360_000 for n in frames])
    (training,) = result.events("training")
    assert training["steps_per_epoch"] == math.ceil(frames[0] / 64)
    assert training["workers"] == 3
    assert training["memory_bytes"] == sum(training["memory"].values())
    assert "product" in training["plan"]


def test_every_fault_of_the_data_is_listed_in_one_pass(corpus):
    scp, mlf = corpus.folder / "train.scp", corpus.folder / "train.mlf"
    missing = range(10, 17)
    for number in missing:
        corpus.features_path(f"train{number}").unlink()
    cut = corpus.features_path("train01")
    cut.write_bytes(cut.read_bytes()[:-9])
    for part, key in ("train", "train02"), ("train", "train03"), ("test", "test04"):
        spoil(corpus, part, key)
    edit(scp, r"(train04.fbk\[)0", r"\g<1>1")
    edit(mlf, r'("train05.lab"\n\d+ \d+) s\d', r"\1 typo")
    edit(mlf, r'"train06.lab"', '"other.lab"')
    append(scp, scp.read_text().splitlines()[7] + "\n")
    append(mlf, entry(mlf, "train08"))
    append(corpus.folder / "dev.scp", scp.read_text().splitlines()[20] + "\n")
    append(corpus.folder / "dev.scp", f"twin.fbk={corpus.features_path('train21')}\n")
    append(corpus.folder / "dev.mlf", entry(mlf, "train20"))
    append(corpus.folder / "dev.mlf", entry(mlf, "train21").replace("train21", "twin"))
    assert_problems(
        check(corpus),
        *(rf"train.scp:{number + 1}: .*train{number}.fbk: No such file" for number in missing),
        r"train.scp:2: .*train01.fbk",
        r"train.scp:3: .*train02.*frame 3",
        r"train.scp:4: .*train03.*frame 3",
        r"test.scp:5: .*test04.*frame 3",
        r"train.scp:5: utterance 'train04' has \d+ frames, but \d+ at .*train.mlf:42",
        r"train.mlf:53: .*'typo'",
        r"train.scp:7: utterance 'train06' is not in",
        r"train.scp:41: the key 'train07' is repeated; it is also on line 8",
        r"train.mlf:402: .*'train08'",
        r"dev.scp:7: utterance 'train20' is also in the training data, at .*train.scp:21",
        r"dev.scp:8: utterance 'twin' .* under another name, at .*train.scp:22",
    )


def test_a_missing_list_hides_no_other_problem(corpus):
    (corpus.folder / "train.scp").unlink()
    edit(corpus.folder / "train.mlf", r" s\d", " typo")
    spoil(corpus, "dev", "dev00")
    result = check(corpus, "test=[reader=[spare=[dim=8; scpFile=$DataDir$/test.scp]]]")
    assert_problems(
        result,
        r"small.cntk:\d+: cannot open .*train.scp",
        r"train.mlf:3: .*'typo'",
        r"dev.scp:1: .*dev00",
        r"stream 'spare' feeds nothing",
    )


def test_each_stream_of_the_wrong_size_is_named(corpus):
    result = check(corpus, "command=train", "train=[SimpleNetworkBuilder=[layerSizes=40:16:6]]")
    assert_problems(
        result, *(rf"small.cntk:{line}: stream '\w+' has dimension" for line in (29, 36, 44, 51))
    )


def test_a_fault_of_the_config_is_a_problem_too(corpus):
    result = tutti("check", corpus.config, "train=[SGD=[maxEpochs=many]]", status=2)
    assert "PROBLEM: argument 'train=[SGD=[maxEpochs=many]]'" in result.stderr
    assert result.error == "found 1 problem"


def test_classes_never_seen_are_named_but_are_no_problem(corpus):
    mlf = corpus.folder / "train.mlf"
    mlf.write_text(mlf.read_text().replace("s1", "s0").replace("s3", "s0"))
    said = tutti("check", corpus.config).stdout
    assert "2 of the 5 classes of 'labels' are never seen: 1 (s1), 3 (s3)\n" in said
    assert said.endswith("No problems found.\n")


def test_every_bad_line_of_a_text_file_is_listed(corpus):
    lines = [f"|features {i} 0.5 |labels {i % 2}:1" for i in range(20)]
    for number in range(2, 16, 2):
        lines[number] = "|features nan 1 |labels 0:1"
    lines[17], lines[18] = "|features 1 |labels 0:1", "|features 1 2 |labels 2:1"
    (corpus.folder / "a.ctf").write_text("\n".join(lines))
    corpus.config.write_text(
        """modelPath = model
        train = [
            SimpleNetworkBuilder = [ layerSizes = 2:2
                trainingCriterion = CrossEntropyWithSoftmax; evalCriterion = ClassificationError ]
            SGD = [ maxEpochs = 1; learningRatesPerMB = 0.1 ]
            reader = [ file = a.ctf; maxErrors = 9; input = [
                features = [ dim = 2; format = dense ]; labels = [ dim = 2; format = sparse ] ] ]
        ]"""
    )
    result = check(corpus, cwd=corpus.folder)
    assert_problems(result, *(rf"a.ctf:{line}: " for line in [*range(3, 17, 2), 18, 19]))
    (epoch,) = run(corpus.config, cwd=corpus.folder).events("epoch")
    assert (epoch["samples"], epoch["tolerated_errors"]) == (11, 9)


@pytest.mark.parametrize(
    "settings",
    [
        "train=[SGD=[epochSize=1000]]",
        f"{LSTM}; frameMode=false; nbruttsineachrecurrentiter=3",
        f"{LSTM}; frameMode=false; nbruttsineachrecurrentiter=3; truncated=true",
        f"{LSTM}; frameMode=false; train=[SGD=[minibatchSize=200]]; "
        "train=[reader=[readerType=HTKDeserializers]]",
    ],
)
def test_steps_per_epoch_are_those_of_the_run(corpus, settings):
    settings = (settings, "command=train", "train=[SGD=[maxEpochs=1]]")
    (training,) = check(corpus, *settings, status=0).events("training")
    (epoch,) = run(corpus.config, *settings).events("epoch")
    assert training["steps_per_epoch"] == epoch["step"]
    assert training["epoch_samples"] == epoch["samples"]


def test_training_counts_what_it_skips_also_from_the_cache(corpus):
    edit(corpus.folder / "train.scp", r"(train04.fbk\[)0", r"\g<1>1")
    edit(corpus.folder / "train.mlf", "train06", "other")
    edit(corpus.folder / "dev.mlf", "dev00", "other")
    for folder in "first", "second":
        result = run(corpus.config, f"OutputDir={corpus.folder / folder}")
        assert result.column("epoch", "skipped_utterances") == [2, 2, 2]
        assert result.column("validation", "skipped_utterances") == [1, 1, 1]
        assert result.column("eval", "skipped_utterances") == [0]
        assert "skipped 2 of 40 utterances" in result.stderr


def test_faults_of_kaldi_tables_are_all_listed(corpus):
    keys = [f"u{number}" for number in range(12)]
    for number, key in enumerate(keys):
        rows = np.full((3, 8), np.inf if number in (1, 2) else number, "<f4")
        content = b"\0BFM " + struct.pack("<bibi", 4, 3, 4, 8) + rows.tobytes()
        if number not in (3, 4):
            (corpus.folder / key).write_bytes(content[: -5 if number == 5 else None])
    (corpus.folder / "feats.scp").write_text("".join(f"{key} {key}\n" for key in [*keys, "u0"]))
    labels = dict.fromkeys(keys, "0 1 2") | {"u6": "0 1", "u7": "0 9 1", "u8": "5 5 5"}
    (corpus.folder / "ali").write_text("".join(f"{key} {row}\n" for key, row in labels.items()))
    reader = (
        "readerType=Kaldi2Reader; features=[dim=24; featureTable=feats.scp]; "
        "labels=[labelDim=5; labelTable=ali]"
    )
    settings = f"command=train; train=[cvReader=default; reader={{{reader}}}]"
    assert_problems(
        check(corpus, settings, cwd=corpus.folder),
        *(rf"^feats.scp:{line}: " for line in (2, 3, 4, 5, 6, 7, 13)),
        r"^ali:8: ",
        r"^ali:9: ",
    )


def test_json_stays_valid_whatever_the_lists_hold(corpus):
    scp = corpus.folder / "test.scp"
    scp.write_bytes(scp.read_bytes() + "café=café.fbk\n".encode("latin-1"))
    process = start([TUTTI, "check", corpus.config, "--json"])
    assert "caf\\ufffd.fbk" in finish(process, status=2).stdout


def test_faults_of_audio_are_all_listed(corpus):
    rng = np.random.default_rng(0)
    keys = [f"u{number}" for number in range(9)]
    for key in keys:
        with wave.open(str(corpus.folder / f"{key}.wav"), "wb") as file:
            file.setparams((1, 2, 16000, 0, "NONE", ""))
            n_samples = 300 if key == "u1" else 1840  # no frame, or ten
            file.writeframes(rng.integers(-999, 999, n_samples, "i2").tobytes())
    (corpus.folder / "u2.wav").unlink()
    (corpus.folder / "u3.wav").write_bytes((corpus.folder / "u3.wav").read_bytes()[:2000])
    (corpus.folder / "u4.wav").write_text("no sound")
    (corpus.folder / "wav.scp").write_text("".join(f"{key} {key}.wav\n" for key in keys))
    lengths = dict.fromkeys(keys, 10) | {"u5": 14, "u6": 9}  # the second is trimmed
    (corpus.folder / "ali").write_text("".join(f"{k}{' 1' * n}\n" for k, n in lengths.items()))
    reader = (
        "readerType=Kaldi2Reader; labels=[labelDim=5; labelTable=ali]; "
        "features=[dim=24; audio=wav.scp; frontEnd=[num-mel-bins=8]]"
    )
    settings = f"command=train; train=[cvReader=default; reader={{{reader}}}]"
    result = check(corpus, settings, cwd=corpus.folder)
    assert_problems(result, *(rf"^wav.scp:{line}: " for line in range(2, 7)))
    assert result.column("data", "utterances") == [4]


def test_commands_are_checked_against_models_that_are_yet_to_be_trained(corpus):
    reader = READER.format(part="dev")
    append(
        corpus.config,
        f"""adapt = [ action = adapt; origModelFileName = $OutputDir$/model.dnn; reader = {reader}
            modelPath = $OutputDir$/adapted; SGD = [ maxEpochs = 1; learningRatesPerMB = 0.1 ] ]
        write = [ action = write; outputPath = $OutputDir$/scores/dev; reader = {reader} ]""",
    )
    spoil(corpus, "test", "test01")
    result = check(corpus, "command=train:adapt:write:test")
    assert_problems(result, r"test.scp:2: ")
    assert result.column("training", "command") == ["train", "adapt"]
    assert result.column("data", "command") == ["train", "train", "adapt", "write", "test"]
    assert not corpus.model.parent.exists()


def test_an_odd_first_file_is_the_one_to_blame(corpus):
    write_htk(corpus.features_path("train00"), corpus.utterances["train"]["train00"][0][:, 1:])
    assert_problems(check(corpus), r"train.scp:1: .* has dimension 7, but .* has 8")
