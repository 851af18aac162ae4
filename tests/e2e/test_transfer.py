"""Starting from another model in a config, `tutti average`, and the actions dumpNodes and plot."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest

import harness
from harness import read_safetensors, run, tutti

HIDDEN, OUTPUT, STATISTICS = {"W0", "B0"}, {"W1", "B1"}, {"MeanOfFeatures", "InvStdOfFeatures"}


@pytest.fixture(scope="module")
def old(tmp_path_factory):
    """A corpus with a trained model, which no test changes."""
    corpus = harness.Corpus(tmp_path_factory.mktemp("old") / "corpus", seed=1)
    run(corpus.config, "command=train", "keepCheckPointFiles=true")
    return corpus


def start(corpus, old, *more, **options):
    return run(corpus.config, "command=train", f"startFrom={old.model}", *more, **options)


def same_in(path, other):
    """The names of the arrays that the two files share, bit for bit."""
    ours, theirs = read_safetensors(path)[0], read_safetensors(other)[0]
    return {name for name in ours if np.array_equal(ours[name], theirs.get(name))}


def add_a_class(corpus):
    (corpus.folder / "state.list").write_text("new\n" + (corpus.folder / "state.list").read_text())
    text = corpus.config.read_text().replace("24:16:5", "24:16:6")
    corpus.config.write_text(text.replace("labelDim = 5", "labelDim = 6"))


@pytest.mark.parametrize("ending", ["", ".ckp"])
def test_everything_comes_along_by_default(corpus, old, ending):
    result = start(corpus, old, f"startFrom={old.model}{ending}")
    assert "(485 of 485 parameters)" in result.stderr
    assert "Not used" not in result.stderr
    assert same_in(f"{corpus.model}.0", old.model) == HIDDEN | OUTPUT | STATISTICS | {"Prior"}


def test_a_new_output_layer_on_frozen_hidden_ones(corpus, old):
    add_a_class(corpus)
    error = start(corpus, old, status=2).error
    assert "'W1' is 5 x 16, but the network's 'W1' needs 6 x 16" in error
    assert not corpus.model.parent.exists()
    result = start(corpus, old, "replaceLayers=W1:B1", "freezeLayers=?0", "L2RegWeight=0.01")
    for line in ("Left fresh: W1, B1", "on the new data: Prior", "(400 of 502 parameters): W0, B0"):
        assert line in result.stderr
    arrays, metadata = read_safetensors(corpus.model)
    assert same_in(corpus.model, old.model) == HIDDEN | STATISTICS
    labels = np.concatenate([labels for _, labels in corpus.utterances["train"].values()])
    np.testing.assert_allclose(arrays["Prior"], np.bincount(labels + 1) / len(labels), atol=1e-7)
    assert json.loads(metadata["tokens"])["labels"]["names"][0] == "new"


def test_a_new_first_layer_gets_new_statistics_and_a_kept_output_its_classes(corpus, old):
    start(corpus, old, "loadLayers=?1")
    assert same_in(f"{corpus.model}.0", old.model) - {"B0"} == OUTPUT | {"Prior"}
    (corpus.folder / "state.list").write_text("s1\ns0\ns2\ns3\ns4\n")
    error = start(corpus, old, "makeMode=false", status=2).error
    assert "class 0 is 's1', but the network is trained with 's0'" in error


def test_renaming_makes_room_for_a_further_layer(corpus, old):
    deeper = "train=[SimpleNetworkBuilder=[layerSizes=24:16:16:5]]"
    start(corpus, old, deeper, 'renameLayers="W1 -> W2":"B1.->B2."', "replaceLayers=W1:B1")
    new, kept = read_safetensors(f"{corpus.model}.0")[0], read_safetensors(old.model)[0]
    for here, there in {"W0": "W0", "W2": "W1", "B2": "B1", "Prior": "Prior"}.items():
        np.testing.assert_array_equal(new[here], kept[there])


def parallel(method, block=""):
    return f"train=[SGD=[ParallelTrain=[parallelizationMethod={method}; {method}=[{block}]]]]"


@pytest.mark.parametrize(
    "method",
    [parallel("DataParallelSGD", "gradientBits=1"), parallel("BlockMomentumSGD", "blockSize=512")],
)
def test_freezing_on_two_workers_across_a_resume(corpus, old, method):
    def train(epochs, *more):
        return start(corpus, old, method, f"train=[SGD=[maxEpochs={epochs}]]", *more, workers=2)

    whole = train(2, "freezeLayers=W0:B0", "modelPath=$OutputDir$/whole")
    train(1, "freezeLayers=W0:B0")
    resumed = train(2, "freezeLayers=W0:B0")
    assert resumed.column("epoch", "params_hash") == whole.column("epoch", "params_hash")[1:]
    assert "take the place of the loaded layers" in resumed.stderr
    assert same_in(corpus.model, old.model) >= HIDDEN
    thawed = train(3)
    assert "freezeLayers was W0:B0, and is now not set" in thawed.stderr
    assert not same_in(corpus.model, old.model) & HIDDEN
    assert resumed.column("epoch", "bytes_sent")[0] < thawed.column("epoch", "bytes_sent")[0] / 2


@pytest.mark.parametrize("lost", [[], ["model.dnn.ckp"], ["*.ckp"]])
def test_a_resume_needs_no_start(corpus, old, tmp_path, lost):
    def train(epochs, *more, **options):
        more = f"startFrom={file}", f"train=[SGD=[maxEpochs={epochs}]]", *more
        return start(corpus, old, "freezeLayers=W0", *more, **options)

    file = shutil.copyfile(old.model, tmp_path / "start")
    whole = train(2, "modelPath=$OutputDir$/whole")
    train(1)
    for pattern in lost:
        for checkpoint in list(corpus.model.parent.glob(pattern)):
            checkpoint.write_bytes(checkpoint.read_bytes()[:-1] + b"?")
    file.unlink()
    resumed = train(2)
    assert resumed.column("epoch", "epoch") == [2] and "Loaded from" not in resumed.stderr
    if not lost:
        assert resumed.column("epoch", "params_hash") == whole.column("epoch", "params_hash")[1:]
    assert "W0" in same_in(corpus.model, old.model)
    assert f"cannot open {file}" in train(2, "makeMode=false", status=2).error


def test_an_untrained_run_still_needs_its_start(corpus, old, tmp_path):
    corpus.model.parent.mkdir()
    shutil.copyfile(f"{old.model}.0", f"{corpus.model}.0")
    assert "cannot open" in start(corpus, old, f"startFrom={tmp_path}/gone", status=2).error


@pytest.mark.parametrize("key", ["startFrom", "action=adapt; origModelFileName"])
def test_no_spelling_lets_a_run_overwrite_its_start(old, tmp_path, key):
    (tmp_path / "final.mdl").symlink_to(old.model)
    (tmp_path / "folder").symlink_to(old.model.parent)
    for file in ("final.mdl", f"folder/{old.model.name}.1", f"{old.model}.2.ckp"):
        arguments = "command=train", "makeMode=false", f"train=[{key}={tmp_path / file}]"
        assert "would overwrite" in run(old.config, *arguments, status=2).error


def test_one_config_trains_and_then_starts_from_that(corpus):
    second = f"""tune=[startFrom={corpus.model}; modelPath=$OutputDir$/tuned; freezeLayers=W0
        SimpleNetworkBuilder=[layerSizes=24:16:5; trainingCriterion=CrossEntropyWithSoftmax
                              evalCriterion=ClassificationError]
        SGD=[maxEpochs=1; learningRatesPerMB=0.5]; reader={harness.READER.format(part="dev")}]"""
    both = [corpus.config, second, "command=train:tune"]
    assert "'W9' matches no" in run(*both, "tune=[loadLayers=W9]", status=2).error
    tutti("check", *both)
    assert not list(corpus.model.parent.glob("*"))
    run(*both)
    assert same_in(corpus.model.with_name("tuned"), corpus.model) == {"W0"}


@pytest.mark.parametrize(
    ("argument", "complaint"),
    [
        ("freezeLayers=W0:H7", "freezeLayers: 'H7' matches no layer or parameter; the network has"),
        ("replaceLayers=*", "nothing would be loaded"),
        ("renameLayers=W0", "NAME IN THE FILE -> NAME HERE"),
        ("renameLayers=enc->W0", "has nothing like 'enc'"),
        ("renameLayers=W0->enc", "the network has no 'enc'"),
        ("renameLayers=W0->W0:W1->w0", "both 'W0' and 'W1' are renamed to 'w0'"),
        ("startFrom=$DataDir$", "is a folder"),
        ("startFrom=$DataDir$/state.list", "neither a tutti model nor a safetensors file"),
        ("startFrom=$OutputDir$/model.dnn.2", "would overwrite its start"),
    ],
)
def test_mistakes_are_named_before_anything_is_written(old, argument, complaint, tmp_path):
    assert complaint in start(old, old, f"OutputDir={tmp_path}", argument, status=2).error
    assert not list(tmp_path.iterdir())


def test_patterns_without_a_file_are_refused(old):
    assert "needs startFrom" in run(old.config, "replaceLayers=W1", status=2).error


@pytest.mark.parametrize(("precision", "dtype"), [("float", "f4"), ("double", "f8")])
def test_exported_weights_are_a_start_too(corpus, tmp_path, precision, dtype):
    common = [corpus.config, "command=train", f"precision={precision}", "train=[SGD=[maxEpochs=1]]"]
    weights = tmp_path / "w.safetensors"
    run(*common)
    assert "for ONNX" in tutti("export", corpus.model, weights, "--lengths", status=2).error
    assert (
        "MeanOfFeatures, InvStdOfFeatures, Prior" in tutti("export", corpus.model, weights).stderr
    )
    assert "weights alone" in tutti("decode", weights, "a.wav", status=2).error
    assert read_safetensors(weights)[0]["W1.bias"].dtype == dtype
    run(*common, f"startFrom={weights}", f"modelPath={tmp_path}/new")
    assert same_in(tmp_path / "new.0", corpus.model) == HIDDEN | OUTPUT | STATISTICS | {"Prior"}


def test_the_mean_is_taken_in_double_precision(old, tmp_path):
    files = [f"{old.model}.1", f"{old.model}.2.ckp", old.model]
    tutti("average", *files, "-o", tmp_path / "given")
    said = tutti("average", old.model, "--last", 3, "-o", tmp_path / "last").stderr
    assert f"mean of {old.model}.1, {old.model}.2, {old.model}\n" in said
    assert (tmp_path / "given").read_bytes() == (tmp_path / "last").read_bytes()
    arrays, metadata = read_safetensors(tmp_path / "given")
    for name, mean in arrays.items():
        parts = [read_safetensors(file)[0][name].astype("f8") for file in files]
        np.testing.assert_array_equal(mean, (sum(parts) / 3).astype("f4"))
    assert metadata["tokens"] == read_safetensors(old.model)[1]["tokens"]
    tested = run(old.config, "command=test", f"modelPath={tmp_path}/given")
    assert tested.column("eval", "metric")[0] < 0.5


def test_what_cannot_be_averaged(corpus, old, tmp_path):
    def refusal(*words):
        return tutti("average", *words, status=2).error

    out = tmp_path / "mean"
    assert "models of 3 epochs" in refusal(old.model, "--last", 4, "-o", out)
    assert "overwrite" in refusal(old.model, "--last", 2, "-o", f"{old.model}.1")
    assert "overwrite" in refusal(old.model, f"{old.model}.1", "-o", f"{old.model}.1")
    assert "name the run's modelPath" in refusal(tmp_path / "none", "--last", 2, "-o", out)
    (corpus.folder / "state.list").write_text("s1\ns0\ns2\ns3\ns4\n")
    run(corpus.config, "command=train")
    assert "class 0 is" in refusal(old.model, corpus.model, "-o", out)
    add_a_class(corpus)
    run(corpus.config, "command=train", "makeMode=false")
    assert "holds another network" in refusal(old.model, corpus.model, "-o", out)
    assert not out.exists()


def view(old, tmp_path, block, *more, status=0):
    """Runs one action on a copy of the model."""
    shutil.copy(old.model, tmp_path / "it's")
    (tmp_path / "view.cntk").write_text(f'command=v\nmodelPath="it\'s"\nv=[{block}\n]\n')
    return tutti("run", "view.cntk", *more, cwd=tmp_path, status=status)


def test_dumped_values_are_the_models(old, tmp_path):
    assert "WARNING" not in view(old, tmp_path, "action=dumpnode").stderr
    text = (tmp_path / "it's.__AllNodes__.txt").read_text()
    for line in ("B0=LearnableParameter [16,1]", "features=InputValue [ 24 ]"):
        assert line in text.splitlines()
    assert "\nW0*features=Times ( W0 , MVNormalizedFeatures )\n" in text
    view(old, tmp_path, "action=dumpNodes; nodeName=W1; printMetadata=false")
    dumped = np.loadtxt(tmp_path / "it's.W1.txt", "f4")
    np.testing.assert_array_equal(dumped, read_safetensors(old.model)[0]["W1"])
    view(
        old, tmp_path, r'action=dumpNodes; nodeNameRegex="[\w]\d"; printValues=false; outputFile=w'
    )
    names = [line.split("=")[0] for line in (tmp_path / "w").read_text().splitlines()]
    assert names == ["B0", "B1", "H1", "W0", "W1"]
    assert "all are dumped" in view(old, tmp_path, "action=dumpNodes; nodeName=W7").stderr


@pytest.mark.parametrize(
    ("block", "complaint"),
    [
        ("action=dumpNodes; printValues=false; printMetadata=false", "nothing to dump"),
        ("action=dumpNodes; nodeNameRegex=W", "matches no node's whole name"),
        ('action=dumpNodes; nodeNameRegex="W{"', "nodeNameRegex = W{"),
        ('action=dumpNodes; outputFile="./it\'s"', "is the model itself"),
        ("action=plot; outputFile=net.png", "end the name in .svg, or give a renderCmd"),
        ('action=plot; outputFile=x; renderCmd="cp <IN> <OUT>"', "--allow-commands"),
    ],
)
def test_views_that_are_refused(old, tmp_path, block, complaint):
    assert complaint in view(old, tmp_path, block, status=2).error
    assert {path.name for path in tmp_path.iterdir()} == {"it's", "view.cntk"}


def test_plot_draws_by_itself_or_runs_an_allowed_command(old, tmp_path):
    view(old, tmp_path, "action=plot")
    words = set(ElementTree.parse(tmp_path / "it's.svg").getroot().itertext())
    assert {"H1", "dense · sigmoid", "W0 16×24, B0 16", "400"} <= words  # noqa: RUF001
    copy = 'action=plot; outputFile="a b"; renderCmd="cp <IN> \'<OUT>\'"'
    view(old, tmp_path, copy, "--allow-commands")
    assert (tmp_path / "a b").read_text() == (tmp_path / "it's.dot").read_text()
    failing = view(old, tmp_path, "action=plot; renderCmd=false", "--allow-commands", status=None)
    assert failing.status and "false" in failing.error
    tutti("check", "view.cntk", "v=[renderCmd=default; outputFile=new/a.svg]", cwd=tmp_path)
    assert not (tmp_path / "new").exists()


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is not installed")
def test_graphviz_reads_the_dot_file(old, tmp_path):
    view(old, tmp_path, "action=plot")
    plain = harness.finish(harness.start(["dot", "-Tplain", "it's.dot"], cwd=tmp_path)).stdout
    assert plain.count("\nnode ") == len(tutti("info", old.model, "--json").objects[0]["nodes"])
