"""A fault in a config or its data ends the job with one message, and harms no model."""

import pytest

from harness import run


def edit(path, old, new):
    """Changes the last `old` in a file, and returns that place as FILE:LINE."""
    before, found, after = path.read_text().rpartition(old)
    assert found
    path.write_text(before + new + after)
    return f"{path}:{before.count(chr(10)) + 1}"


def place(path, text):
    return edit(path, text, text)


# Each makes one fault, and returns what the message must hold. Where it can, the fault lies in
# the last command, so that the first would overwrite the models if it started.


def missing_script(corpus):
    return edit(corpus.config, "test.scp", "lost.scp"), "lost.scp", "No such file"


def missing_features(corpus):
    corpus.features_path("test02").unlink()
    return f"{corpus.folder}/test.scp:3", "test02.fbk", "No such file"


def truncated_features(corpus):
    path = corpus.features_path("train04")
    path.write_bytes(path.read_bytes()[:200])
    return f"{corpus.folder}/train.scp:5", "train04.fbk"


def dimension_unlike_the_files(corpus):
    return edit(corpus.config, "dim = 24", "dim = 25"), "25"


def dimension_unlike_the_network(corpus):
    line = edit(corpus.config, "dim = 24", "dim = 40")
    return line, "dimension 40", "has 24", place(corpus.config, "layerSizes")


def unknown_state(corpus):
    return edit(corpus.folder / "test.mlf", " s1", " s9"), "s9"


def undefined_variable(corpus):
    return edit(corpus.config, "$DataDir$/test.mlf", "$Labels$/test.mlf"), "$Labels$"


def unwritable_folder(corpus):
    """A file is in the way, which stops root too."""
    write = "action = write ; outputPath = $DataDir$/state.list/scores"
    return edit(corpus.config, 'action = "test"', write), "cannot write", "state.list"


def unwritable_model(corpus):
    return edit(corpus.config, "$OutputDir$/model", "$DataDir$/state.list/model"), "cannot write"


def missing_model(corpus):
    return edit(corpus.config, 'action = "test"', "action=test; modelPath=lost.dnn"), "lost.dnn"


def misnamed_stream(corpus):
    edit(corpus.config, "labels = [", "states = [")
    return place(corpus.config, "reader = ["), "no stream 'labels'"


def unknown_node(corpus):
    line = edit(corpus.config, 'action = "test"', "action=test; evalNodeNames=CrossEntropy")
    return line, "no node 'CrossEntropy'"


def wrong_writer_dimension(corpus):
    writer = "writer=[writerType=HTKMLFWriter; ScaledLogLikelihood=[dim=6; scpFile=out.scp]]"
    return edit(corpus.config, 'action = "test"', f"action=write; {writer}"), "dimension 5"


def missing_feature(corpus):
    line = edit(corpus.config, "epochSize = 0", "gradientcheck = true")
    return line, "gradientcheck = true is not supported"


FAULTS = [
    missing_script,
    missing_features,
    truncated_features,
    dimension_unlike_the_files,
    dimension_unlike_the_network,
    unknown_state,
    undefined_variable,
    unwritable_folder,
    unwritable_model,
    missing_model,
    misnamed_stream,
    unknown_node,
    wrong_writer_dimension,
    missing_feature,
]


def snapshot(folder):
    return {path.name: (path.stat().st_mtime_ns, path.read_bytes()) for path in folder.iterdir()}


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("fault", FAULTS)
def test_a_fault_gets_one_message_and_leaves_the_models(corpus, fault, workers):
    run(corpus.config)
    before = snapshot(corpus.model.parent)
    parts = fault(corpus)
    result = run(corpus.config, "makeMode=false", workers=workers, status=2, timeout=30)
    for part in parts:
        assert part in result.error
    assert result.events("epoch") == []
    assert snapshot(corpus.model.parent) == before


@pytest.mark.parametrize("workers", [1, 2])
def test_a_misspelt_key_is_warned_of_once_before_training(corpus, workers):
    line = edit(corpus.config, "momentumPerMB", "momentumPerMb2")
    log = run(corpus.config, workers=workers).stderr
    warning = f"{line}: unknown key 'momentumPerMb2'; did you mean 'momentumPerMB'?"
    assert log.count(warning) == 1
    assert log.index(warning) < log.index("Finished Epoch")


@pytest.mark.parametrize("arguments", [[], ["parallelTrain=false"]])
def test_workers_train_together_unasked(corpus, arguments):
    alone = run(corpus.config)
    together = run(corpus.config, "makeMode=false", *arguments, workers=2)
    assert "together with DataParallelSGD" in together.stderr
    assert together.column("epoch", "loss") == pytest.approx(
        alone.column("epoch", "loss"), abs=1e-5
    )
    assert min(together.column("epoch", "bytes_sent")) > 0


def test_no_break_spaces_from_a_web_page_are_blanks(corpus):
    expected = run(corpus.config, "makeMode=false").column("epoch", "params_hash")
    text = corpus.config.read_text().replace(" ", "\u00a0").replace("/out", "/a\u00a0b")
    corpus.config.write_text(text, encoding="utf-8")
    assert run(corpus.config).column("epoch", "params_hash") == expected
    assert (corpus.folder / "a\u00a0b" / "model.dnn").exists()
