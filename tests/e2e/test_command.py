"""The command's arguments, its JSON events, its log and its bar."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import termios

import pytest

from harness import TUTTI, finish, read_safetensors, run, start, tutti

SCORES = {"samples", "loss", "metric"}
TIMES = {"seconds", "data_wait_s"}
CONTRACT = {
    "start": {"workers", "threads", "kernels", "parameters"},
    "progress": {"epoch", "step", *SCORES, *TIMES},
    "epoch": {"epoch", "samples_per_s", "sync_wait_s", "bytes_sent", "learning_rate"}
    | {"minibatch_size", "params_hash", *SCORES, *TIMES},
    "validation": SCORES,
    "eval": SCORES,
    "checkpoint": {"path", "epoch", "step"},
    "resume": {"path", "epoch", "step"},
    "done": {"model"},
}
PARAMETERS = 24 * 16 + 16 + 16 * 5 + 5


@pytest.mark.parametrize("workers", [1, 2])
def test_events_keep_the_contract(corpus, workers):
    first = run(corpus.config, "--threads", 2, workers=workers)
    resumed = run(corpus.config, "train=[SGD=[maxEpochs=4]]", workers=workers)
    events = first.objects + resumed.objects
    assert {event["event"] for event in events} == CONTRACT.keys()
    for event in events:
        assert CONTRACT[event["event"]] <= event.keys()
    opening = first.objects[0]
    assert [opening[k] for k in ("workers", "threads", "parameters")] == [workers, 2, PARAMETERS]
    assert first.column("epoch", "epoch") + resumed.column("epoch", "epoch") == [1, 2, 3, 4]
    assert first.column("done", "model") == [str(corpus.model)]
    for epoch in first.events("epoch"):
        assert re.fullmatch("[0-9a-f]{16}", epoch["params_hash"])
        assert epoch["samples_per_s"] == pytest.approx(epoch["samples"] / epoch["seconds"])
        assert epoch["learning_rate"] == pytest.approx(0.8 / 64)
    assert first.column("eval", "metric")[0] < 0.25


def test_the_log_has_cntks_lines_and_the_events_figures(corpus):
    result = run(corpus.config, "--threads=1", workers=2)
    lines = result.stderr.splitlines()
    host = re.escape(os.uname().nodename)
    assert re.match(rf"tutti \S+: 2 workers on {host}; 1 thread each; \w+ kernels", lines[0])
    assert lines[-1] == "COMPLETED."
    assert not re.search("[\r\033\0]", result.stderr)
    for epoch, check in zip(result.events("epoch"), result.events("validation"), strict=True):
        number = epoch["epoch"]
        for title, event in (("Training", epoch), ("Validate", check)):
            line = (
                f"Finished Epoch[ {number} of 3]: [{title}] CrossEntropyWithSoftmax = "
                f"{event['loss']:.8f} * {event['samples']}; EvalClassificationError = "
            )
            assert result.stderr.count(line) == 1
        assert f"\nStarting Epoch {number}: learning rate per sample = 0.012500 " in result.stderr
        assert f"\n Epoch[ {number} of 3]-Minibatch[   1-  10, " in result.stderr
    (final,) = result.events("eval")
    assert re.search(rf"^Final Results: Minibatch\[1-\d+\]: .*{final['metric']:.8f}", lines[-2])


def test_cntks_spelling_with_flags_anywhere(corpus):
    result = tutti("--json", f"configFile={corpus.config}", "-n2", "traceLevel=0", "command=train")
    assert result.column("start", "workers") == [2]
    assert "Minibatch" not in result.stderr


def test_any_path_survives_the_launcher_and_json(corpus):
    folder = corpus.folder / "rate=1 é%s"
    folder.mkdir()
    config = corpus.config.rename(folder / "a b.cntk")
    result = run(config, f'OutputDir="{folder}"', workers=2)
    assert result.column("done", "model") == [str(folder / "model.dnn")]


def test_a_log_file_takes_the_whole_job(corpus, tmp_path):
    log = tmp_path / "logs" / "train.log"
    result = tutti("run", corpus.config, f"stderr={log}", "-n", 2)
    assert (result.stdout, result.stderr) == ("", f"The log goes to {log}\n")
    assert os.listdir(log.parent) == [log.name]
    assert log.read_text().count("[Training]") == 3

    failed = run(corpus.config, f"stderr={log}", "DataDir=/absent", workers=2, status=2)
    assert log.read_text().count(failed.error) == 1


def test_a_failed_run_is_not_bad_input(corpus):
    blocked = run(corpus.config, f"stderr={corpus.config}/log", workers=2, status=2)
    assert f"{corpus.config}/log" in blocked.error
    assert "No space left" in run(corpus.config, "stderr=/dev/full", workers=2, status=1).error


def test_info_describes_the_model(corpus):
    hashes = run(corpus.config).column("epoch", "params_hash")
    (info,) = tutti("info", corpus.model, "--json").objects
    assert (info["parameters"], info["params_hash"], info["epochs"]) == (PARAMETERS, hashes[-1], 3)
    assert info["samples"] == 3 * corpus.n_frames("train")
    nodes = {node["name"]: node for node in info["nodes"]}
    assert nodes["W0"]["shape"] == list(read_safetensors(corpus.model)[0]["W0"].shape) == [16, 24]
    assert nodes["CrossEntropyWithSoftmax"]["roles"] == ["loss"]
    text = tutti("info", corpus.model).stdout
    assert hashes[-1] in text
    assert re.search(r"^W0 +16 x 24 ", text, re.MULTILINE)
    assert re.search(r"^features +time x 24 +input", text, re.MULTILINE)

    corpus.model.write_bytes(corpus.model.read_bytes()[:-1])
    assert str(corpus.model) in tutti("info", corpus.model, status=2).error


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no command"),
        (["run", "a=b"], "no config"),
        (["run", "a.cntk", "-n"], "-n needs a whole number"),
        (["run", "a.cntk", "-n", "0"], "not '0'"),
        (["run", "a.cntk", "--threads=2x"], "not '2x'"),
        (["run", "a.cntk", "--jsn"], "unknown option '--jsn'; did you mean --json?"),
        (["run", "a.cntk", "command=a", ":", "b", "-n", "2"], "stray ':'"),
        (["run", "absent.cntk"], "absent.cntk"),
        (["info", "a", "-n", "2"], "but not of `tutti info`"),
        (["info", "a", "b"], "use `tutti info MODEL`"),
        (["info", "--", "-a"], "-a"),
        (["info", "a", "--json=no"], "--json takes no value"),
        (["features", "a", "b", "--config=c", "--config", "d"], "is given twice"),
        (["-np", "2", "chek"], "did you mean `tutti check`?"),
        (["train"], "unknown command 'train'; did you mean `tutti run`?"),
    ],
)
def test_bad_usage(arguments, message):
    result = tutti(*arguments, status=2)
    assert message in result.error
    assert result.stdout == ""


def test_help_and_version():
    assert "tutti run CONFIG" in tutti("run", "--help").stdout
    assert re.fullmatch(r"tutti \d+\.\d+\.\d+\n", tutti("--version").stdout)


def on_a_terminal(command, columns=80, status=0, **env):
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
    process = start(command, env={"TERM": "xterm", "NO_COLOR": ""} | env, stderr=theirs)
    os.close(theirs)
    shown = b""
    with contextlib.suppress(OSError):  # how Linux says that the other end has closed
        while chunk := os.read(ours, 65536):
            shown += chunk
    os.close(ours)
    finish(process, status=status)
    return re.sub(r"\033\[\?7[lh]", "", shown.decode())


@pytest.mark.parametrize("workers", [1, 2])
def test_the_bar_lives_on_a_terminal_and_leaves_no_trace(corpus, workers):
    shown = on_a_terminal([TUTTI, "run", corpus.config, "-n", workers], columns=60)
    rows = [row.split("\r\033[K") for row in shown.split("\r\n")]
    bars = [bar for row in rows for bar in row[1:-1] if bar]
    percent = 100 * 64 // corpus.n_frames("train")
    assert any(re.fullmatch(rf"Epoch 2/3 training \[=* +\] +{percent}%", bar) for bar in bars)
    assert all(len(bar) < 60 for bar in bars)
    remains = [row[-1] for row in rows]
    assert sum(line.startswith("Finished Epoch[") for line in remains) == 6
    assert remains[-2:] == ["COMPLETED.", ""]
    assert not any(bar in line for bar in bars for line in remains)


@pytest.mark.parametrize("workers", [1, 2])
def test_warnings_and_errors_have_colour_unless_it_is_refused(corpus, workers):
    command = [TUTTI, "run", corpus.config, "unused=1", "DataDir=/absent", "-n", workers]
    shown = on_a_terminal(command, status=2)
    assert "\033[33mWARNING" in shown
    assert "\033[31mEXCEPTION" in shown
    assert "\033" not in on_a_terminal(command, status=2, NO_COLOR="1")
