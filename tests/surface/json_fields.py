"""The JSON fields of every command, as small real runs print them."""

import tempfile
from pathlib import Path

import harness
import speech

AUDIO_MODEL = harness.ROOT / "tests/e2e/formats/1-audio/model"
# Whether these appear depends on the machine.
LOCAL_EVENTS = ("gpu", "topology", "acs", "warning", "note")
LOCAL_FIELDS = ("advice",)


def printed(*arguments, status=0):
    return harness.tutti(*arguments, "--json", status=status).objects


def training_output(corpus):
    yield "run", printed("run", corpus.config, "train=[SGD=[maxEpochs=1]]")
    yield "run", printed("run", corpus.config, "-n", 2)
    yield "record", harness.read_record(corpus.model)
    yield "dump", printed("dump", corpus.features_path("dev00"))
    yield "bench", printed("bench", corpus.config, "--profile", "--link", "1gbit")
    yield "check", printed("check", corpus.config, "--plan")
    corpus.features_path("dev00").unlink()
    yield "check", printed("check", corpus.config, status=2)


def model_output(folder):
    data = speech.kaldi_directory(folder, speech.sentences(2, 1, seed=0))
    (data / "u01.wav").unlink()
    yield "decode", printed("decode", AUDIO_MODEL, data, status=2)
    [info] = printed("info", AUDIO_MODEL)
    yield "info", [info]
    yield "info nodes", info["nodes"]
    for by_input in ("front_ends", "tokens"):
        yield f"info {by_input}", info[by_input].values()


def all_output(folder):
    yield from training_output(harness.Corpus(folder / "corpus"))
    yield from model_output(folder / "speech")
    yield "doctor", printed("doctor", folder, "-n", 2)


def json_surface():
    with tempfile.TemporaryDirectory() as folder:
        for command, objects in all_output(Path(folder)):
            for fields in objects:
                event = fields.get("event")
                if event in LOCAL_EVENTS:
                    continue
                place = f"{command} {event}" if event else command
                for field in fields.keys() - {"event", *LOCAL_FIELDS}:
                    yield f"JSON {place} {field}", []
