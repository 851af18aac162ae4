"""train, test, cv and write on a generated corpus, judged by NumPy and PyTorch."""

import numpy as np
import pytest
import torch

from harness import read_htk, read_safetensors, run, tutti

ACTIVATIONS = {
    "Sigmoid": torch.sigmoid,
    "Tanh": torch.tanh,
    "RectifiedLinear": torch.relu,
    "None": lambda x: x,
}
CRITERIA = {
    "CrossEntropyWithSoftmax": lambda z, y: -(y * z.log_softmax(1)).sum(),
    "SquareError": lambda z, y: ((z - y) ** 2).sum(),
    "Logistic": lambda z, y: -(y * z.sigmoid().log() + (1 - y) * (-z).sigmoid().log()).sum(),
}
WRITE = """write=[action=write; reader=[readerType=HTKMLFReader
    features=[dim=24; scpFile=$DataDir$/test.scp]]]"""


def samples(corpus, part):
    """Frames with one neighbour on each side, and one-hot labels."""
    rows, labels = [], []
    for frames, states in corpus.utterances[part].values():
        padded = np.pad(frames, ((1, 1), (0, 0)), mode="edge")
        rows.append(np.hstack([padded[:-2], padded[1:-1], padded[2:]]))
        labels.append(np.eye(corpus.n_states)[states])
    return torch.tensor(np.vstack(rows)).double(), torch.tensor(np.vstack(labels))


def weights(path):
    arrays, _ = read_safetensors(path)
    return {k: torch.tensor(v.astype("f8")) for k, v in arrays.items() if k[0] in "WB"}


def logits(corpus, part, parameters, layers=("Sigmoid",)):
    train, _ = samples(corpus, "train")
    x = (samples(corpus, part)[0] - train.mean(0)) / train.std(0, unbiased=False)
    for i, layer in enumerate([*layers, "None"]):
        x = ACTIVATIONS[layer](x @ parameters[f"W{i}"].T + parameters[f"B{i}"])
    return x


def scores(corpus, model):
    z, y = logits(corpus, "test", weights(model)), samples(corpus, "test")[1]
    loss = CRITERIA["CrossEntropyWithSoftmax"](z, y).item() / len(y)
    return loss, (z.argmax(1) != y.argmax(1)).double().mean().item()


def likelihoods(corpus):
    log_prior = samples(corpus, "train")[1].mean(0).log()
    return (logits(corpus, "test", weights(corpus.model)) - log_prior).numpy()


def step(w, v, n, rate, options):
    """One update of CNTK's SGD, with momentum 0.5 and a rate per sample."""
    g, limit = w.grad, options.get("clippingThresholdPerSample", np.inf) * n
    if options.get("gradientClippingWithTruncation", True):
        g = g.clamp(-limit, limit)
    else:
        g = g * min(1, limit / g.norm())
    g = 0.5 * rate * (g + options.get("L2RegWeight", 0) * n * w)
    v.copy_(0.5 * v + g)
    w -= 0.5 * v + g if options.get("useNAG") else v
    w.copy_(w.sign() * (w.abs() - rate * options.get("L1RegWeight", 0) * n).clamp(min=0))
    w.grad = None


@pytest.mark.parametrize(
    ("layers", "criterion", "options"),
    [
        ([], "CrossEntropyWithSoftmax", {}),
        (["Tanh", "None", "RectifiedLinear"], "CrossEntropyWithSoftmax", {"useNAG": True}),
        (["Sigmoid"], "SquareError", {"L2RegWeight": 0.01, "L1RegWeight": 0.002}),
        (["Tanh"], "Logistic", {"clippingThresholdPerSample": 0.01}),
        (
            ["Tanh"],
            "CrossEntropyWithSoftmax",
            {"clippingThresholdPerSample": 0.05, "gradientClippingWithTruncation": False},
        ),
    ],
)
def test_training_agrees_with_pytorch(corpus, layers, criterion, options):
    """A minibatch is the whole corpus, so the order of the samples does not matter."""
    n, rates = corpus.n_frames("train"), [0.5, 0.25, 0.25]
    network = f"""layerSizes=24:7*{len(layers)}:5; layerTypes="{":".join(layers)}"
        trainingCriterion={criterion}; initValueScale=4"""
    sgd = ";".join(f"{key}={value}" for key, value in options.items())
    sgd += f";minibatchSize={n}; learningRatesPerMB=0.5:0.25"
    result = run(corpus.config, f"train=[SimpleNetworkBuilder=[{network}]; SGD=[{sgd}]]")

    parameters = {k: w.requires_grad_() for k, w in weights(f"{corpus.model}.0").items()}
    velocities = {k: torch.zeros_like(w) for k, w in parameters.items()}
    for rate, reported in zip(rates, result.column("epoch", "loss"), strict=True):
        z = logits(corpus, "train", parameters, layers)
        loss = CRITERIA[criterion](z, samples(corpus, "train")[1])
        assert reported == pytest.approx(loss.item() / n, abs=1e-5)
        loss.backward()
        with torch.no_grad():
            for name, w in parameters.items():
                step(w, velocities[name], n, rate / n, options)
    for name, found in weights(corpus.model).items():
        np.testing.assert_allclose(found, parameters[name].detach(), atol=1e-5, err_msg=name)


def test_normal_weights_and_the_seed(corpus):
    def initial(seed):
        network = "layerSizes=24:400:5; uniformInit=false; initValueScale=3"
        override = f"train=[SimpleNetworkBuilder=[{network}]; SGD=[maxEpochs=1]]"
        run(corpus.config, override, "makeMode=false", f"seed={seed}")
        return weights(f"{corpus.model}.0")["W0"]

    first = initial(1)
    assert first.std().item() == pytest.approx(3 * 0.2 / np.sqrt(24), rel=0.03)
    assert torch.equal(first, initial(1))
    assert not torch.equal(first, initial(2))


@pytest.mark.parametrize("workers", [1, 2])
def test_test_scores_the_saved_model_even_beside_a_builder(corpus, workers):
    builder = "SimpleNetworkBuilder=[layerSizes=24:3:5]"
    (event,) = run(corpus.config, builder, workers=workers).events("eval")
    assert event["samples"] == corpus.n_frames("test")
    assert (event["loss"], event["metric"]) == pytest.approx(scores(corpus, corpus.model), abs=1e-5)


def test_eval_node_names_take_the_old_name_of_the_error(corpus):
    result = run(corpus.config, "test=[action=eval; evalNodeNames=EvalErrorPrediction]")
    (line,) = (line for line in result.stderr.splitlines() if line.startswith("Final Results"))
    assert "EvalClassificationError" in line
    assert "CrossEntropy" not in line


@pytest.mark.parametrize("workers", [1, 2])
def test_cv_names_the_best_model(corpus, workers):
    ruin_last_epoch = "train=[SGD=[learningRatesPerMB=0.8*2:300]]"
    cv = "test=[action=cv; crossValidationInterval=1:1:9]"
    result = run(corpus.config, ruin_last_epoch, cv, workers=workers)
    models = [f"{corpus.model}.1", f"{corpus.model}.2", corpus.model]
    losses = [scores(corpus, model)[0] for model in models]
    assert result.column("eval", "loss") == pytest.approx(losses, rel=1e-4)
    assert f"Based on CrossEntropyWithSoftmax: Best model = {models[1]} " in result.stderr


@pytest.mark.parametrize("workers", [1, 2])
def test_write_text(corpus, workers):
    nodes = "outputNodeNames=scaledloglikelihood:Missing:W0*features+B0"
    output = "outputPath=$OutputDir$/text/scores"
    result = run(corpus.config, WRITE, "command=train:write", nodes, output, workers=workers)
    folder = corpus.model.parent / "text"
    names = {"scores.ScaledLogLikelihood", "scores.W0*features+B0"}
    assert {path.name for path in folder.iterdir()} == names
    found = np.loadtxt(folder / "scores.ScaledLogLikelihood")
    np.testing.assert_allclose(found, likelihoods(corpus), atol=1e-4)
    assert result.stderr.count("no node 'Missing'") == 1
    assert f"Total Samples Evaluated = {corpus.n_frames('test')}" in result.stderr


def test_write_labels_to_standard_output_in_a_format(corpus):
    form = r"""format=[type=category; labelMappingFile=$DataDir$/state.list; prologue="["
        sequencePrologue="%k:"; sampleSeparator=","; epilogue="]"]"""
    write = f"test=[action=write; outputNodeNames=labels; outputPath=-; writeSequenceKey; {form}]"
    lines = [
        f"{key}:{','.join(f's{state}' for state in states)}\n"
        for key, (_, states) in corpus.utterances["test"].items()
    ]
    assert tutti("run", corpus.config, write).stdout == f"[{''.join(lines)}]"


def test_write_htk_and_read_it_in_the_next_command(corpus):
    paths = [corpus.folder / "scores" / f"{key}.htk" for key in corpus.utterances["test"]]
    (corpus.folder / "out.scp").write_text("".join(f"{path}\n" for path in paths))
    entries = (f"{path.name}={path}\n" for path in paths)
    (corpus.folder / "scores.scp").write_text("".join(entries))
    writer = """write=[writer=[writerType=HTKMLFWriter
        ScaledLogLikelihood=[dim=5; scpFile=$DataDir$/out.scp]]]"""
    stack = """stack=[modelPath=$OutputDir$/stack; SGD=[maxEpochs=1; learningRatesPerMB=1]
        SimpleNetworkBuilder=[layerSizes=5:5
            trainingCriterion=CrossEntropyWithSoftmax; evalCriterion=CrossEntropyWithSoftmax]
        reader=[readerType=HTKMLFReader; features=[dim=5; scpFile=$DataDir$/scores.scp]
            labels=[labelDim=5; mlfFile=$DataDir$/test.mlf
                labelMappingFile=$DataDir$/state.list]]]"""
    result = run(corpus.config, WRITE, writer, stack, "command=train:write:stack", workers=2)
    found = np.vstack([read_htk(path) for path in paths])
    np.testing.assert_allclose(found, likelihoods(corpus), atol=1e-4)
    assert result.column("epoch", "samples")[-1] == corpus.n_frames("test")


def test_a_composite_reader_trains_like_the_classic_one(corpus):
    reader = """reader=[frameMode=true; deserializers=({
        type=HTKFeatureDeserializer; module=HTKDeserializers
        input={features={dim=8; contextWindow=3; scpFile=$DataDir$/train.scp}}}:{
        type=HTKMLFDeserializer; module=HTKDeserializers
        input={labels={dim=5; mlfFile=$DataDir$/train.mlf
            labelMappingFile=$DataDir$/state.list}}})]"""
    classic = run(corpus.config)
    composite = run(corpus.config, f"train=[reader=default; {reader}]", "makeMode=false")
    assert composite.column("epoch", "params_hash") == classic.column("epoch", "params_hash")


def test_make_mode(corpus):
    first = run(corpus.config).column("epoch", "params_hash")
    assert run(corpus.config).events("epoch") == []
    assert run(corpus.config, "makeMode=false").column("epoch", "params_hash") == first


def test_done_file_and_progress_tracing(corpus):
    done = corpus.folder / "flags" / "done"
    run(corpus.config, f"doneFile={done}", "command=test", status=2)
    assert not done.exists()
    result = run(corpus.config, f"doneFile={done}", "progressTracing=true", workers=2)
    assert done.exists()
    for line in ("CNTKNoMoreCommands_Total : 3", "CNTKCommandTrainEnd: train"):
        assert result.stderr.count(line) == 1
