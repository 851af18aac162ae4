"""What `tutti init` finds, chooses and refuses. test_recipes.py trains its configs."""

import re
import shlex

import numpy as np
import pytest

from harness import tutti
from speech import (
    class_folders,
    kaldi_directory,
    manifest,
    say,
    sentences,
    write_lines,
    write_wav,
)

NARROW = "train=[BrainScriptNetworkBuilder=[width=8]]"


@pytest.fixture
def data(tmp_path):
    return kaldi_directory(tmp_path / "data", sentences(12, 3, seed=1))


@pytest.fixture
def config(tmp_path):
    return tmp_path / "out" / "a.cntk"


def init(recipe, train, valid, config, *options, **how):
    return tutti("init", recipe, "--train", train, "--valid", valid, "-o", config, *options, **how)


def refusal(recipe, train, valid, config, *options):
    error = init(recipe, train, valid, config, *options, status=2).error
    assert not list(config.parent.glob(config.stem + ".*"))
    return error


def tokens(config):
    return config.with_suffix(".tokens").read_text().splitlines()


def setting(config, key):
    found = re.search(rf"\b{key} = ([^\s,}}]+)", config.read_text())
    return found and found[1]


def assert_sound(config, *options):
    """From another folder, the config trains without a warning."""
    result = tutti("run", config, *options, "Epochs=1", NARROW, "makeMode=false", cwd="/")
    assert "WARNING" not in result.stderr


def test_it_says_what_it_chose_and_what_comes_next(data, tmp_path, config):
    valid = kaldi_directory(tmp_path / "valid", {"a": "lo high", "b": "mid"})
    result = init("ctc", data, valid, config)
    assert "12 utterances" in result.stdout
    assert "3, which are words" in result.stdout
    assert "at 8000 Hz" in result.stdout
    assert f"tutti run {config} -n 2" in result.stdout
    assert result.stderr == ""
    assert tokens(config) == ["high", "lo", "mid"]
    assert "@" not in config.read_text()


@pytest.mark.parametrize("recipe", ["ctc", "seq2seq", "classifier"])
@pytest.mark.parametrize("layout", [kaldi_directory, manifest, class_folders])
def test_every_layout_of_audio(tmp_path, config, layout, recipe):
    train = layout(tmp_path / "train", sentences(12, 1, seed=1))
    valid = layout(tmp_path / "valid", sentences(4, 1, seed=2))
    init(recipe, train, valid, config)
    assert tokens(config) == ["high", "lo", "mid"] + ["</s>"] * (recipe == "seq2seq")
    assert_sound(config)


def test_segments(tmp_path, config):
    write_wav(tmp_path / "talk.wav", say(["lo", "mid"] * 4, np.random.default_rng(0)))
    write_lines(tmp_path / "wav.scp", ["talk talk.wav"])
    write_lines(tmp_path / "segments", [f"u{i} talk {i / 2} {i / 2 + 0.5}" for i in range(4)])
    write_lines(tmp_path / "text", [f"u{i} lo mid" for i in range(4)])
    assert "4 utterances" in init("ctc", tmp_path, tmp_path / "wav.scp", config).stdout
    assert_sound(config)


def test_a_directory_gives_its_audio_before_its_features(data, config):
    tutti("features", data, data, "--sample-frequency=8000")
    assert "40 filterbanks" in init("ctc", data, data, config).stdout
    (data / "wav.scp").unlink()
    assert "23 stored values" in init("ctc", data, data, config, "--force").stdout
    assert_sound(config)


@pytest.mark.parametrize("recipe", ["hybrid", "lstmp"])
def test_htk_lists_with_and_without_a_state_list(corpus, config, recipe):
    train, valid = corpus.folder / "train.scp", corpus.folder / "dev.scp"
    assert f"5, from {corpus.folder}/state.list" in init(recipe, train, valid, config).stdout
    assert_sound(config)
    moved = (corpus.folder / "state.list").rename(corpus.folder / "tied")
    assert (
        f"5, from {moved}"
        in init(recipe, train, valid, config, "--force", "--states", moved).stdout
    )
    assert "sorted by name" in init(recipe, train, valid, config, "--force").stdout
    assert config.with_suffix(".states").read_text() == moved.read_text()
    assert_sound(config)


def write_alignments(corpus, part, path, first=0):
    rows = corpus.utterances[part].items()
    return write_lines(path, [f"{key} {' '.join(map(str, y + first))}" for key, (_, y) in rows])


def test_kaldis_alignments_give_the_number_of_states(corpus, config):
    train, valid = corpus.folder / "train.scp", corpus.folder / "dev.scp"
    write_alignments(corpus, "train", corpus.folder / "train.ali.ark")
    write_alignments(corpus, "dev", corpus.folder / "dev.ali.ark")
    assert init("hybrid", train, valid, config).stderr == ""
    assert (setting(config, "labelDim"), "labelTable" in config.read_text()) == ("5", True)
    write_alignments(corpus, "train", corpus.folder / "train.ali.ark", first=1)
    assert "ali-to-pdf" in init("hybrid", train, valid, config, "--force").stderr


def test_labels_from_a_command_need_permission(corpus, config):
    train, valid = corpus.folder / "train.scp", corpus.folder / "dev.scp"
    table = write_alignments(corpus, "train", corpus.folder / "pdfs")
    labels = ("--train-labels", f"ark:cat {table} |", "--valid-labels")
    labels += (f"ark:{write_alignments(corpus, 'dev', corpus.folder / 'more')}",)
    assert "--allow-commands" in refusal("hybrid", train, valid, config, *labels)
    result = init("hybrid", train, valid, config, *labels, "--allow-commands")
    assert "-n 2 --allow-commands" in result.stdout
    assert_sound(config, "--allow-commands")


def test_words_that_seldom_recur_are_spelled(tmp_path, config):
    data = kaldi_directory(tmp_path / "data", {"a": "né <noise> ab", "b": "ba [um]", "c": ""})
    assert "which are characters" in init("ctc", data, data, config).stdout
    assert tokens(config) == ["<noise>", "<space>", "[um]", "a", "b", "n", "é"]
    assert_sound(config)
    init("ctc", data, data, config, "--force", "--tokens", "words")
    assert tokens(config) == ["<noise>", "[um]", "ab", "ba", "né"]


def test_validation_words_that_training_lacks(data, tmp_path, config):
    valid = kaldi_directory(tmp_path / "valid", {"a": "lo rare", "b": "mid"})
    warning = init("ctc", data, valid, config).stderr
    assert re.search(r"lacks 1 of the words.*'rare'", warning)
    assert tokens(config) == ["high", "lo", "mid", "rare"]
    assert_sound(config)


def test_validating_on_the_training_data_gets_a_warning(data, tmp_path, config):
    (tmp_path / "alias").symlink_to(data)
    assert "name the same data" in init("ctc", data, tmp_path / "alias", config).stderr


def test_the_frame_rate_follows_the_tokens(data, config):
    assert "every 40 ms" in init("ctc", data, data, config).stdout
    (data / "text").write_text((data / "text").read_text().replace("lo", "lowermost"))
    spelled = init("ctc", data, data, config, "--force", "--tokens", "characters")
    assert "every 20 ms" in spelled.stdout
    assert_sound(config)


def test_a_transcript_that_no_frame_rate_fits_is_skipped(data, config):
    lines = (data / "text").read_text().splitlines()
    write_lines(data / "text", ["u00" + " lo" * 40, *lines[1:]])
    assert "too few frames" in init("ctc", data, data, config).stderr
    assert setting(config, "maxErrors") == "1"
    tutti("run", config, "Epochs=1")


def test_more_data_gets_a_larger_network(tmp_path, config):
    header = np.array([8000, 100000], ">i4").tobytes() + np.array([4, 9], ">i2").tobytes()
    (tmp_path / "a.fbk").write_bytes(header + bytes(4 * 8000))
    script = write_lines(tmp_path / "a.scp", [f"u{i}={tmp_path}/a.fbk" for i in range(100)])
    write_lines(tmp_path / "a.text", [f"u{i} lo mid" for i in range(100)])
    assert "2.2 hours" in init("ctc", script, script, config).stdout
    assert (setting(config, "width"), setting(config, "layers")) == ("256", "2")


def test_odd_rates_and_channels_get_policies(data, config):
    samples = say(["lo"] * 3, np.random.default_rng(0), 16000)
    write_wav(data / "u00.wav", np.stack([samples, samples], axis=1), 16000)
    write_wav(data / "u01.wav", samples[::4], 4000)
    result = init("ctc", data, data, config)
    assert "resampled to 8000" in result.stderr
    assert "takes the first" in result.stderr
    tutti("run", config, "Epochs=1")
    tutti(*shlex.split(result.stdout.splitlines()[-1])[1:])


def test_an_unreadable_recording_is_named_or_skipped(data, config):
    (data / "u03.wav").write_text("no sound")
    assert "wav.scp:4" in refusal("ctc", data, data, config)
    assert "11 utterances" in init("ctc", data, data, config, "--max-errors", 1).stdout
    tutti("run", config, "Epochs=1")


def test_transcripts_as_windows_saves_them(data, config):
    text = (data / "text").read_text().replace("\n", " \r\n\r\n").replace(" ", "\t")
    (data / "text").write_bytes(text.encode("utf-8-sig"))
    init("ctc", data, data, config)
    assert tokens(config) == ["high", "lo", "mid"]


@pytest.mark.parametrize(
    "name", ["a b", "a$b", "a #b", "it's", "a;b,c=d+e", "[a(", "@dim@", "naïve"]
)
def test_the_printed_commands_work_whatever_the_paths(tmp_path, name):
    kaldi_directory(tmp_path / name / "data", sentences(6, 2, seed=1))
    data = f"../{name}/./data/"
    result = init("ctc", data, data, f"{name}.cntk", cwd=tmp_path / name)
    train, decode = (shlex.split(line) for line in result.stdout.splitlines()[-2:])
    assert train[:3] == ["tutti", "run", f"{name}.cntk"]
    tutti("run", tmp_path / name / train[2], "Epochs=1", cwd="/")
    assert len(tutti(*decode[1:], "--json", cwd="/").objects) >= 6


@pytest.mark.parametrize("name", ['a"b', "a$b$c", "a\nb", "blank "])
def test_paths_that_a_config_cannot_hold(data, tmp_path, config, name):
    moved = data.rename(tmp_path / name)
    assert "a config cannot hold" in refusal("ctc", moved, moved, config)
    data.symlink_to(moved)
    init("ctc", data, data, config)
    assert_sound(config)


def test_lists_that_depend_on_the_working_directory(data, tmp_path, config):
    kaldi_directory(tmp_path / "valid", {"a": "lo high", "b": "mid"})
    assert init("ctc", ".", "../valid", config, cwd=data).stderr == ""
    (data / "wav.scp").write_text((data / "wav.scp").read_text().replace(" ", " data/"))
    result = init("ctc", "data", "data", config, "--force", cwd=tmp_path)
    assert "from this folder" in result.stderr
    assert f"run it from {tmp_path}\n" in config.read_text()


@pytest.mark.parametrize("suffix", [".cntk", ".tokens"])
def test_nothing_is_overwritten_unasked(data, config, suffix):
    mine = write_lines(config.with_suffix(suffix), ["mine"])
    assert "--force" in init("ctc", data, data, config, status=2).error
    init("classifier", data, data, config, "--force", status=2)
    assert (list(config.parent.iterdir()), mine.read_text()) == ([mine], "mine\n")
    init("ctc", data, data, config, "--force")
    assert_sound(config)


def test_force_spares_the_data(data):
    assert "part of the data" in init("ctc", data, data, data / "text", "--force", status=2).error


def test_a_recipe_that_does_not_fit_names_one_that_does(data, corpus, config):
    assert "recipe ctc" in refusal("classifier", data, data, config)
    assert "recipe ctc" in refusal("hybrid", data, data, config)
    labels = ("--train-labels", data / "text", "--valid-labels", data / "text")
    assert "recipe ctc" in refusal("lstmp", data, data, config, *labels)
    train = corpus.folder / "train.scp"
    (corpus.folder / "train.mlf").unlink()
    write_alignments(corpus, "train", corpus.folder / "train.ali.ark")
    assert "recipe hybrid" in refusal("ctc", train, train, config)


def test_other_refusals(data, corpus, tmp_path, config):
    assert "hybrid, lstmp, ctc" in refusal("transducer", data, data, config)
    assert "--valid: there is no" in refusal("ctc", data, tmp_path / "absent", config)
    assert "two of a kind" in refusal("ctc", data, corpus.folder / "dev.scp", config)
    assert "holds no audio" in refusal("ctc", corpus.folder, corpus.folder, config)
    assert "words or characters" in refusal("ctc", data, data, config, "--tokens", "phones")
    assert "--tokens is for" in refusal("classifier", data, data, config, "--tokens", "words")
    assert "--states is for" in refusal("ctc", data, data, config, "--states", data / "text")
    one = class_folders(tmp_path / "one", {"a": "lo", "b": "lo"})
    assert "two or more" in refusal("classifier", one, one, config)
    assert "in a subfolder" in refusal("classifier", one / "lo", one / "lo", config)
    assert "-o CONFIG" in tutti("init", "ctc", "--train", data, "--valid", data, status=2).error
