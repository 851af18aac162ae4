"""Transcripts as characters and with an end token, and the lists that a model keeps."""

import numpy as np
import pytest

import harness
import tutti
from tables import integers, matrix, write_table
from tutti import layers, learners, readers

TOKENS = ["</s>", "<space>", "<noise>", "a", "é", "语", "😀"]
CHARACTERS = {"token_unit": "characters", "end_token": "</s>"}


def open_reader(folder, content, kind=readers.transcripts, tokens=TOKENS, **options):
    (folder / "tokens").write_text("\n".join(tokens), "utf-8")
    (folder / "labels").write_bytes(content if isinstance(content, bytes) else content.encode())
    features = write_table(folder / "a.ark", {key: matrix(np.eye(20, 2)) for key in "uv"})
    options["state_list" if kind is readers.table_tokens else "token_list"] = folder / "tokens"
    labels = kind(folder / "labels", len(TOKENS), **options)
    return tutti.Reader({"x": readers.table(features, 2), "y": labels}, shuffle=False)


@pytest.mark.parametrize(
    ("kind", "content"),
    [
        (readers.transcripts, "u a语\u00a0<noise>  😀é\nv\n"),
        (readers.transcripts, "u a语 <noise> 😀é </s>\nv </s>\n"),
        (readers.mlf_tokens, '#!MLF!#\n"u.lab"\na语\n<noise>\n😀é\n.\n"v.lab"\n.\n'),
        (readers.table_tokens, b"u " + integers([3, 5, 1, 2, 1, 6, 4]) + b"v " + integers([])),
    ],
)
def test_characters_and_the_end_token(tmp_path, kind, content):
    (batch,) = open_reader(tmp_path, content, kind, **CHARACTERS).minibatches(100)
    assert [list(tokens) for tokens in batch["y"]] == [[3, 5, 1, 2, 1, 6, 4, 0], [0]]


@pytest.mark.parametrize(
    ("tokens", "message"),
    [
        (["</s>", "<space>", "a"], "labels:1: the character 'é' of 'aé' is not in"),
        (["</s>", "a", "é"], "labels:1: .* no token for the space between words"),
        (["<space>", "a", "é"], "the end token '</s>' of stream 'y' is not in"),
    ],
)
def test_what_the_list_lacks(tmp_path, tokens, message):
    with pytest.raises(tutti.DataError, match=message):
        open_reader(tmp_path, "u a aé\nv a\n", tokens=tokens, **CHARACTERS)


def test_a_model_keeps_its_tokens_and_takes_no_others(tmp_path):
    def reader(tokens=TOKENS[:5], **options):
        return open_reader(tmp_path, "u a\nv a a\n", tokens=tokens, **(CHARACTERS | options))

    z = layers.Dense(len(TOKENS) + 1)(tutti.input(2, sequence=True, name="x"))
    loss = tutti.ctc(z, tutti.input(len(TOKENS), axis="text", name="y"))
    trainer = tutti.Trainer(z, loss, learners=learners.sgd(z.parameters, lr=0.1), progress=[])
    trainer.fit(reader(), epochs=1, path=tmp_path / "model")
    (info,) = harness.tutti("info", tmp_path / "model", "--json").objects
    assert info["tokens"] == {"y": {"unit": "characters", "end_token": "</s>", "names": TOKENS[:5]}}

    model = tutti.load(tmp_path / "model")
    assert model.evaluate(reader(TOKENS)).loss == model.evaluate(reader()).loss
    for options, message in [
        ({"tokens": ["</s>", "<space>", "a"]}, "class 2 is 'a', but .* trained with '<noise>'"),
        ({"token_unit": "words"}, "tokenUnit is words, but the network is trained with characters"),
        ({"end_token": None}, 'endToken is "", but the network is trained with "</s>"'),
    ]:
        with pytest.raises(tutti.UsageError, match=message):
            model.evaluate(reader(**options))


def test_states_travel_through_checkpoints(tmp_path):
    corpus = harness.Corpus(tmp_path)

    def rename(old, new):
        for path in (tmp_path / "state.list", *tmp_path.glob("*.mlf")):
            path.write_bytes(path.read_bytes().replace(old, new))

    rename(b"s4", b"s\xe9")  # not UTF-8
    harness.run(corpus.config, "train=[SGD=[maxEpochs=1]]")
    assert harness.run(corpus.config).events("resume")
    (info,) = harness.tutti("info", corpus.model, "--json").objects
    assert info["tokens"]["labels"]["names"] == ["s0", "s1", "s2", "s3", "s\ufffd"]

    rename(b"s0", b"t0")
    for arguments in ("command=test", "train=[SGD=[maxEpochs=4]]"):
        error = harness.run(corpus.config, arguments, status=2).error
        assert "class 0 is 't0', but the network is trained with 's0'" in error
