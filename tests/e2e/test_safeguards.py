"""Faults of write that are found before anything runs, dotted names, and leftovers of old runs."""

import re
import resource

import pytest

from harness import TUTTI, finish, read_htk, run, start, tutti

WRITE = "test=[action=write]"


def htk_writer(corpus, paths):
    (corpus.folder / "out.scp").write_text("".join(f"{path}\n" for path in paths))
    return """test=[action=write; writer=[writerType=HTKMLFWriter
        ScaledLogLikelihood=[dim=5; scpFile=$DataDir$/out.scp]]]"""


def outputs(corpus, n):
    return [corpus.folder / "scores" / f"{i}.htk" for i in range(n)]


def refusal(corpus, *arguments, **options):
    """The error of a run that must leave every file as it was, and make none."""

    def files():
        return {path: path.read_bytes() for path in corpus.folder.rglob("*") if path.is_file()}

    before = files()
    error = run(corpus.config, *arguments, status=2, **options).error
    assert files() == before
    return error


@pytest.mark.parametrize("workers", [1, 2])
def test_json_keeps_standard_output_to_itself(corpus, workers):
    error = refusal(corpus, WRITE, "outputPath=-", workers=workers)
    assert "argument 'outputPath=-': outputPath = - and --json" in error


@pytest.mark.parametrize("n", [8, 10])
@pytest.mark.parametrize("command", ["train:test", "train:text:test"])
def test_the_output_script_has_a_line_for_each_utterance(corpus, n, command):
    text = """text=[action=write; outputPath=$OutputDir$/text
        reader=[readerType=HTKMLFReader; features=[dim=24; scpFile=$DataDir$/dev.scp]]]"""
    error = refusal(corpus, htk_writer(corpus, outputs(corpus, n)), text, f"command={command}")
    assert f"out.scp names {n} output files, but {corpus.folder}/test.scp has 9" in error


def test_a_limited_pass_needs_only_the_lines_that_it_reaches(corpus):
    first = len(corpus.utterances["test"]["test00"][1])
    limit = f"test=[epochSize={first + 1}]"
    assert "has 2 utterances" in refusal(corpus, htk_writer(corpus, outputs(corpus, 1)), limit)
    for n in (2, 12):
        run(corpus.config, htk_writer(corpus, outputs(corpus, n)), limit)
        assert sorted((corpus.folder / "scores").iterdir()) == outputs(corpus, 2)


def test_a_skipped_utterance_keeps_its_line(corpus):
    labels = corpus.folder / "test.mlf"
    labels.write_text(labels.read_text().replace("test03", "other"))
    paths = outputs(corpus, 9)
    run(corpus.config, htk_writer(corpus, paths))
    found = [len(read_htk(path)) if path.exists() else None for path in paths]
    lengths = [len(states) for _, states in corpus.utterances["test"].values()]
    assert found == [*lengths[:3], None, *lengths[4:]]


@pytest.mark.parametrize("last", ["state.list/a", "scores/folder", "scores/" + "x" * 254])
def test_every_output_must_be_writable(corpus, last):
    (corpus.folder / "scores" / "folder").mkdir(parents=True)
    writer = htk_writer(corpus, [*outputs(corpus, 8), corpus.folder / last])
    assert "out.scp:9: cannot write" in run(corpus.config, writer, status=2).error
    assert not list(corpus.model.parent.iterdir())


def test_every_class_needs_a_name(corpus):
    (corpus.folder / "few").write_text("a\nb\nc\nd\n")
    form = "format=[type=category; labelMappingFile=$DataDir$/few]"
    error = refusal(corpus, WRITE, "outputPath=$OutputDir$/o", form)
    assert error.startswith("argument 'format=")
    assert "names 4 labels, but node 'ScaledLogLikelihood' has 5" in error


@pytest.mark.parametrize("name", ["link/test02.fbk", "test.scp", "test.mlf", "out.scp"])
def test_no_output_replaces_an_input(corpus, name):
    (corpus.folder / "link").symlink_to("features")
    writer = htk_writer(corpus, [*outputs(corpus, 8), corpus.folder / name])
    assert re.search("out.scp:9: writing .* would replace the input", refusal(corpus, writer))


def test_no_text_replaces_an_input(corpus):
    (corpus.folder / "o.ScaledLogLikelihood").hardlink_to(corpus.folder / "test.scp")
    assert "would replace the input" in refusal(corpus, WRITE, "outputPath=$DataDir$/o")


def test_a_limit_on_file_size_fails_cleanly(corpus):
    process = start(
        [TUTTI, "run", corpus.config],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
    )
    assert "File too large" in finish(process, status=1).error
    assert not list(corpus.model.parent.iterdir())


@pytest.mark.parametrize(
    ("in_script", "in_labels"),
    [
        ("sp0.9-u{}", "sp0.9-u{}.lab"),
        ("sp0.9-u{}.fbk", "sp0.9-u{}"),
        ("sp0.9-u{}", "sp0.9-u{}"),
        ("dir/sp0.9-u{}", "*/sp0.9-u{}.lab"),
        ("spk.utt{}", "spk.utt{}.lab"),
        ("dir/spk.utt{}", "*/spk.utt{}.lab"),
        ("u{}.16k-mfc", "u{}.lab"),
        ("u{}.fbk", "u{}.1"),
        ("u{}.1", "u{}.2"),
    ],
)
def test_names_with_dots_match(corpus, in_script, in_labels):
    expected = run(corpus.config).column("eval", "loss")
    script, labels = corpus.folder / "test.scp", corpus.folder / "test.mlf"
    script.write_text(re.sub(r"test(\d+).fbk=", in_script.format(r"\1") + "=", script.read_text()))
    entries = re.sub(r"test(\d+).lab", in_labels.format(r"\1"), labels.read_text())
    entries = entries.removeprefix("#!MLF!#\n").split("\n.\n")[:-1]
    labels.write_text("#!MLF!#\n" + "".join(f"{entry}\n.\n" for entry in reversed(entries)))
    assert run(corpus.config, "command=test").column("eval", "loss") == expected


@pytest.mark.parametrize("precision", ["float", "double"])
def test_cv_is_silent_about_one_run(corpus, precision):
    run(corpus.config, "command=train")
    cv = "test=[action=cv; crossValidationInterval=0:1:9]"
    result = tutti("run", corpus.config, cv, "command=test", f"precision={precision}")
    assert "another run" not in result.stderr


def test_cv_warns_of_models_from_another_run(corpus):
    def suspects(*arguments):
        cv = "test=[action=cv; crossValidationInterval=0:1:9]"
        log = tutti("run", corpus.config, cv, *arguments).stderr
        return re.findall(r"model\.dnn(\S*) (does not descend|is from epoch).*another run", log)

    assert suspects("train=[SGD=[maxEpochs=5]]") == []
    first = corpus.model.with_suffix(".dnn.1").read_bytes()
    assert suspects("makeMode=false", "seed=7") == [(f".{n}", "is from epoch") for n in (3, 4)]
    corpus.model.with_suffix(".dnn.1").write_bytes(first)
    assert suspects("command=test")[:2] == [(f".{n}", "does not descend") for n in (1, 2)]
