"""rnnType = LSTM and SIMPLERNN from a config, on whole and truncated sequences. The judge is a twin
in PyTorch, written from CNTK's formulas."""

import numpy as np
import pytest
import torch

from harness import READER, read_safetensors, run
from test_actions import ACTIVATIONS, CRITERIA, WRITE, samples
from test_model_exchange import ASYNCHRONOUS, SYNCHRONOUS, method

RATE, EPOCHS, N_SEQUENCES, STEPS = 2**-8, 2, 6, 17
START = float(np.float32(0.1))
LSTM = "rnnType=LSTM; layerSizes=24:7:6:4:5; recurrentLayer=1; layerTypes=Sigmoid*2:Tanh"
RNN = "rnnType=SIMPLERNN; layerSizes=24:7:6:4:5; recurrentLayer=1:3; layerTypes=Tanh:Sigmoid:Tanh"
WHOLE = f"frameMode=false; nbruttsineachrecurrentiter={N_SEQUENCES}"
TRUNCATED = f"{WHOLE}; truncated=true; train=[SGD=[minibatchSize={STEPS}]]"
BY_FRAMES = "frameMode=false; train=[SGD=[minibatchSize=300]; reader=[readerType=HTKDeserializers]]"
MODES = {"whole": WHOLE, "truncated": TRUNCATED, "by frames": BY_FRAMES}


def network(keys):
    return f"train=[SimpleNetworkBuilder=[initValueScale=8; {keys}]]"


def parameters(path):
    arrays, _ = read_safetensors(path)
    statistics = ("MeanOfFeatures", "InvStdOfFeatures", "Prior")
    return {k: torch.tensor(v.astype("f8")) for k, v in arrays.items() if k not in statistics}


def lstm(number, gate="Sigmoid", open_gates=""):
    def layer(p, x, state):
        h, c = state or [torch.full_like(p[f"bi{number}"], START)] * 2

        def total(name):
            w, r, b = (
                p[f"{stem}{number}"] for stem in (f"WX{name}", f"WH{name}", f"b{name.lower()}")
            )
            return w @ x + r @ h + b

        def opening(name, cell):
            if name in open_gates:
                return 1
            return ACTIVATIONS[gate](total(name) + p[f"WC{name}{number}"] * cell)

        c = opening("F", c) * c + opening("I", c) * total("C").tanh()
        h = opening("O", c) * c.tanh()
        return h, [h, c]

    return layer


def plain(number, activation, recurrent=False):
    def layer(p, x, state):
        total = p[f"U{number}"] @ x + p.get(f"B{number}", 0)
        if recurrent:
            total = total + p[f"W{number}"] @ (state or [torch.full_like(total, START)])[0]
        h = ACTIVATIONS[activation](total)
        return h, [h]

    return layer


def embedding(order):
    return lambda p, x, _: ((x.reshape(order, -1) @ p["E0"].T).flatten(), [])


LSTM_TWIN = [lstm(0), lstm(1), plain(2, "Tanh")]
RNN_TWIN = [plain(0, "Tanh", True), plain(1, "Sigmoid"), plain(2, "Tanh", True)]


def logits(layers, p, frames, states):
    """Runs on from `states`, one for each layer, and updates them."""
    rows = []
    for x in frames:
        for i, layer in enumerate(layers):
            x, states[i] = layer(p, x, states[i])
        rows.append(p[f"W{len(layers)}"] @ x)
    return torch.stack(rows)


def utterances(corpus, part):
    train, (x, y) = samples(corpus, "train")[0], samples(corpus, part)
    lengths = [len(labels) for _, labels in corpus.utterances[part].values()]
    x = (x - train.mean(0)) / train.std(0, unbiased=False)
    return list(zip(x.split(lengths), y.split(lengths), strict=True))


def whole_minibatches(n_utterances):
    """Each is a list of (utterance, frames)."""
    for first in range(0, n_utterances, N_SEQUENCES):
        yield [(u, slice(None)) for u in range(first, min(first + N_SEQUENCES, n_utterances))]


def truncated_minibatches(lengths):
    waiting, slots = list(enumerate(lengths)), [[] for _ in range(N_SEQUENCES)]
    while waiting or any(slots):
        taken = {}
        for slot in slots:
            while waiting and len(slot) <= STEPS:
                u, length = waiting.pop(0)
                slot += [(u, t) for t in range(length)]
            for u, t in slot[:STEPS]:
                taken[u] = slice(taken[u].start if u in taken else t, t + 1)
            del slot[:STEPS]
        yield list(taken.items())


def train_twin(layers, p, data, minibatches):
    """One epoch of plain SGD. Returns the loss per frame."""
    states, total = [[None] * len(layers) for _ in data], 0
    for minibatch in minibatches:
        loss = 0
        for u, frames in minibatch:
            z = logits(layers, p, data[u][0][frames], states[u])
            loss = loss + CRITERIA["CrossEntropyWithSoftmax"](z, data[u][1][frames])
            states[u] = [[value.detach() for value in state] for state in states[u]]
        loss.backward()
        total += loss.item()
        for w in p.values():
            if w.grad is not None:
                w.data -= RATE * w.grad
            w.grad = None
    return total / sum(len(x) for x, _ in data)


def whole_logits(layers, p, data):
    return torch.cat([logits(layers, p, x, [None] * len(layers)) for x, _ in data])


@pytest.fixture
def short(corpus):
    """Few enough training utterances for a twin that runs frame by frame."""
    script = corpus.folder / "train.scp"
    script.write_text("".join(script.read_text().splitlines(keepends=True)[:8]))
    corpus.utterances["train"] = dict(list(corpus.utterances["train"].items())[:8])
    return corpus


ONE = "rnnType=LSTM; layerSizes=24:6:5; "
EMBEDDED = "rnnType=LSTM; layerSizes=24:4:6:5; lookupTableOrder="
TWINS = {
    "lstm": (LSTM, LSTM_TWIN, WHOLE),
    "lstm, truncated": (LSTM, LSTM_TWIN, TRUNCATED),
    "rnn": (RNN, RNN_TWIN, WHOLE),
    "rnn, truncated": (RNN, RNN_TWIN, TRUNCATED),
    "tanh gates": (ONE + "layerTypes=Tanh", [lstm(0, "Tanh")], TRUNCATED),
    "open input": (ONE + "constInputGateValue", [lstm(0, open_gates="I")], WHOLE),
    "open others": (
        ONE + "constForgetGateValue; constOutputGateValue",
        [lstm(0, open_gates="FO")],
        WHOLE,
    ),
    "embedding": (EMBEDDED + "1", [embedding(1), lstm(0)], WHOLE),
    "three embeddings": (EMBEDDED + "3", [embedding(3), lstm(0)], WHOLE),
}


@pytest.mark.parametrize("case", TWINS)
def test_losses_and_weights_are_those_of_a_twin(short, case):
    keys, layers, mode = TWINS[case]
    sgd = f'learningRatesPerMB=""; learningRatesPerSample={RATE}; momentumPerMB=0'
    in_order = f"train=[SGD=[{sgd}; maxEpochs={EPOCHS}]; reader=[randomize=none]]"
    result = run(short.config, network(keys), mode, in_order)
    first = parameters(f"{short.model}.0")
    p = {name: w.clone().requires_grad_() for name, w in first.items()}
    data, losses = utterances(short, "train"), []
    for _ in range(EPOCHS):
        lengths = [len(x) for x, _ in data]
        cut = whole_minibatches(len(data)) if mode == WHOLE else truncated_minibatches(lengths)
        losses.append(train_twin(layers, p, data, cut))
    assert result.column("epoch", "loss") == pytest.approx(losses, rel=1e-4)
    for name, found in parameters(short.model).items():
        moved = (p[name] - first[name]).abs().max().item()
        np.testing.assert_allclose(found, p[name].detach(), 0, 3e-7 + moved / 1000, err_msg=name)
    with torch.no_grad():
        z, y = whole_logits(layers, p, utterances(short, "test")), samples(short, "test")[1]
    expected = CRITERIA["CrossEntropyWithSoftmax"](z, y).item() / len(y)
    assert result.column("eval", "loss") == pytest.approx([expected], rel=1e-4)


def test_weights_start_from_cntks_seeds_and_biases(short):
    """A deep feed-forward network draws its matrices from the same seeds, 1, 2, 3 and so on."""
    once = ["command=train", "makeMode=false", "train=[SGD=[maxEpochs=1]]"]
    run(short.config, network("layerSizes=24*13:5"), *once)
    drawn = parameters(f"{short.model}.0")
    keys = "rnnType=LSTM; layerSizes=24:24:5; forgetGateInitVal=2; outputGateInitVal=0.5"
    run(short.config, network(keys), WHOLE, *once)
    p = parameters(f"{short.model}.0")
    order = ["WXO", "WXI", "WXF", "WXC", "WHI", "WCI", "WHF", "WCF", "WHO", "WCO", "WHC"]
    for k, name in enumerate([f"{stem}0" for stem in order] + ["W1"]):
        found = p[name].t().flatten()
        assert found.equal(drawn[f"W{k}"].T.flatten()[: len(found)]), name
    assert [p[f"b{gate}0"].unique().item() for gate in "ifoc"] == [-1, 2, 0.5, 0]


def outcome(corpus, mode, workers, *more):
    dropout = "train=[SimpleNetworkBuilder=[addDropoutNodes]; SGD=[dropoutRate=0.1]]"
    arguments = [network(LSTM), dropout, MODES[mode], "makeMode=false", *more]
    result = run(corpus.config, *arguments, workers=workers)
    losses = [
        loss for kind in ("epoch", "validation", "eval") for loss in result.column(kind, "loss")
    ]
    return losses, parameters(corpus.model), corpus.model.read_bytes()


@pytest.mark.parametrize("mode", MODES)
def test_workers_change_only_rounding(corpus, mode):
    alone, together = outcome(corpus, mode, 1), outcome(corpus, mode, 3)
    assert together[0] == pytest.approx(alone[0], rel=1e-4)
    torch.testing.assert_close(together[1], alone[1], atol=2e-4, rtol=0)


@pytest.mark.parametrize("mode", MODES)
def test_workers_and_a_resume_change_no_bit_when_reproducible(corpus, mode):
    alone = outcome(corpus, mode, 1, "reproducible=true")
    together = outcome(corpus, mode, 3, "reproducible=true")
    assert (together[0], together[2]) == (alone[0], alone[2])
    outcome(corpus, mode, 2, "reproducible=true", "train=[SGD=[maxEpochs=1]]")
    resumed = outcome(corpus, mode, 1, "reproducible=true", "makeMode=true")
    assert len(resumed[0]) == len(alone[0]) - 2
    assert resumed[2] == alone[2]


@pytest.mark.parametrize("mode", ["whole", "truncated"])
def test_a_resume_within_a_pass_is_exact(corpus, mode):
    part = "train=[SGD=[epochSize=1000]]"
    expected = outcome(corpus, mode, 1, part)[2]
    outcome(corpus, mode, 1, part, "train=[SGD=[maxEpochs=1]]")
    assert outcome(corpus, mode, 1, part, "makeMode=true")[2] == expected


@pytest.mark.parametrize("mode", ["whole", "truncated"])
@pytest.mark.parametrize("name", ["DataParallelSGD", *SYNCHRONOUS, *ASYNCHRONOUS])
def test_every_method_trains_it(corpus, name, mode):
    keys = "gradientBits=1" if name == "DataParallelSGD" else "blockSteps=2"
    exchange = method(name, keys, "maxEpochs=6; learningRatesPerMB=1")
    result = run(corpus.config, network(ONE), MODES[mode], exchange, workers=2)
    assert result.column("epoch", "samples") == [corpus.n_frames("train")] * 6
    assert result.column("eval", "metric")[0] < 0.4


def test_cv_write_and_adapt_take_whole_utterances(short):
    """Their readers but adapt's are in frame mode."""
    train = f"train=[{WHOLE}]"
    cv = f"cv=[action=cv; crossValidationInterval=3:1:3; reader={READER.format(part='test')}]"
    adapt = f"""adapt=[action=adapt; origModelFileName={short.model}; modelPath=$OutputDir$/adapted
        SGD=[maxEpochs=1; learningRatesPerMB=0.1; adaptationRegType=KL; adaptationRegWeight=0.5]
        frameMode=false; nbruttsineachrecurrentiter=9; reader={READER.format(part="test")}]"""
    write = "write=[outputPath=$OutputDir$/z; outputNodeNames=outputs; minibatchSize=150]"
    commands = "command=train:cv:write:adapt"
    result = run(short.config, network(LSTM), train, cv, WRITE, write, adapt, commands)
    z = whole_logits(LSTM_TWIN, parameters(short.model), utterances(short, "test"))
    np.testing.assert_allclose(np.loadtxt(short.model.with_name("z.outputs")), z, atol=2e-5)
    y, loss = samples(short, "test")[1], CRITERIA["CrossEntropyWithSoftmax"]
    assert result.column("eval", "loss") == pytest.approx([loss(z, y).item() / len(y)], rel=1e-4)
    mixed = loss(z, (y + z.softmax(1)) / 2).item() / len(y)
    assert result.column("epoch", "loss")[-1] == pytest.approx(mixed, rel=1e-4)

    in_frames = run(short.config, adapt, "adapt=[frameMode=true]", "command=adapt", status=2)
    assert "adapt=[frameMode=true]" in in_frames.error


def test_frame_mode_is_refused_with_its_line_and_the_fix(corpus):
    line = 1 + corpus.config.read_text().splitlines().index("    reader = [")
    error = run(corpus.config, network(LSTM), status=2).error
    assert error.startswith(f"{corpus.config}:{line}: ")
    assert "set frameMode = false" in error
    assert not list(corpus.model.parent.glob("*"))


@pytest.mark.parametrize("mode", ["", "truncated=true; truncationLength=3"])
def test_a_language_model_remembers_across_the_lines_of_a_ctf_sequence(tmp_path, mode):
    """Each label is the word before, which no network without a memory can tell."""
    lines = []
    for i, words in enumerate(np.random.default_rng(0).integers(4, size=(300, 7))):
        pairs = list(zip(words, [0, *words], strict=False))[: 2 + i % 6]
        lines += [f"{i} |features {word}:1 |labels {before}:1" for word, before in pairs]
    (tmp_path / "words.ctf").write_text("\n".join(lines))
    (tmp_path / "lm.cntk").write_text(f"""modelPath=lm; command=train:test; {mode}
        reader=[file=words.ctf; input=[features=[dim=4; format=sparse]
                                       labels=[dim=4; format=sparse; definesMBSize=true]]]
        train=[SimpleNetworkBuilder=[rnnType=LSTM; layerSizes=4:6:16:4; lookupTableOrder=1
                   sparseinput=true; forgetGateInitVal=1; initValueScale=8
                   trainingCriterion=CrossEntropyWithSoftmax; evalCriterion=ClassificationError]
               SGD=[maxEpochs=12; minibatchSize=30; gradUpdateType=Adam; learningRatesPerMB=0.01]]
        test=[action=test]""")
    result = run("lm.cntk", cwd=tmp_path)
    assert "warning" not in result.stderr.lower()
    assert result.column("eval", "samples") == [len(lines)]
    assert result.column("eval", "metric")[0] < 0.01


@pytest.mark.parametrize("mode", ["frameMode=false", TRUNCATED])
def test_epochs_shorter_than_an_utterance_take_each_once(corpus, mode):
    in_order = "train=[reader=[randomize=none]; SGD=[epochSize=20; maxEpochs=6; minibatchSize=3]]"
    result = run(corpus.config, network(LSTM), mode, in_order, "command=train")
    ends = np.cumsum([len(labels) for _, labels in corpus.utterances["train"].values()])
    reached = np.cumsum(result.column("epoch", "samples"))
    assert len(set(reached)) == 6
    assert set(reached) <= set(ends)


def test_a_trial_may_be_shorter_than_an_utterance(corpus):
    search = "AutoAdjust=[autoAdjustLR=searchBeforeEpoch; numMiniBatch4LRSearch=1]"
    sgd = f"train=[SGD=[minibatchSize=2; epochSize=500; learningRatesPerMB=0.01; {search}]]"
    assert len(run(corpus.config, network(LSTM), "frameMode=false", sgd).events("epoch")) == 3


def test_too_few_utterances_for_a_full_minibatch(corpus):
    full = "frameMode=false; nbruttsineachrecurrentiter=50; miniBatchMode=full"
    assert "minibatch of 50 utterances" in run(corpus.config, network(LSTM), full, status=2).error


def test_a_searched_minibatch_is_whole_slots_for_every_worker(corpus):
    slots = "frameMode=false; truncated=true; nbruttsineachrecurrentiter=2"
    sgd = "train=[SGD=[minibatchSize=40; maxEpochs=2; AutoAdjust=[autoAdjustMinibatch=true]]]"
    result = run(corpus.config, network(LSTM), slots, sgd, "command=train", workers=2)
    assert [size % 40 for size in result.column("epoch", "minibatch_size")] == [0, 0]


@pytest.mark.parametrize("stream", ["dense", "sparse"])
def test_a_sequence_that_lacks_a_label_is_found_before_training(tmp_path, stream):
    label = "|labels 0 1" if stream == "dense" else "|labels 1:1"
    lines = [f"{i // 2} |features 1 0 {'' if i == 5 else label}" for i in range(8)]
    (tmp_path / "data.ctf").write_text("\n".join(lines))
    (tmp_path / "a.cntk").write_text(f"""modelPath=out/model
        reader=[file=data.ctf; input=[features=[dim=2; format=dense]
                                      labels=[dim=2; format={stream}]]]
        train=[SimpleNetworkBuilder=[rnnType=LSTM; layerSizes=2:3:2
                   trainingCriterion=CrossEntropyWithSoftmax; evalCriterion=ClassificationError]
               SGD=[maxEpochs=1; learningRatesPerMB=0.1]]""")
    error = run("a.cntk", cwd=tmp_path, status=2).error
    assert error.startswith("data.ctf:5: utterance '2' has 2 samples of 'features' and 1 of")
    assert not list(tmp_path.glob("out/*"))
    assert run("a.cntk", "maxErrors=1", cwd=tmp_path).column("epoch", "samples") == [6]
