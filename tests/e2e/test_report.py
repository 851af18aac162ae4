"""`tutti report`: which runs it finds, what it says of them, and the page in a browser."""

import html
import json
import re
import signal

import pytest
from browser import CHROMIUM, Browser

from harness import TUTTI, finish, run, start, tutti

STEPS = 25  # in an epoch
BUSY = [[9, 0.2, 0.8]] * 2
SCRIPT = "<script>document.title='hit'</script><img src=x>"


def record(model, losses=(2, 1, 0.8), validation=None, times=BUSY, end="done", size=100):
    """Writes the record of a run that never was. Returns its folder."""
    begun = {"workers": len(times), "hosts": 1, "threads": 1, "kernels": "avx2", "parameters": 9}
    lines = [{"event": "start", **begun, "epochs": 8, "time": 1.8e9}]
    for n, loss in enumerate(losses, 1):
        figures = {"epoch": n, "step": STEPS * n, "samples": size, "loss": loss, "metric": 0.5 / n}
        more = {"samples_seen": size * n, "seconds": 10, "learning_rate": 2e-4}
        lines.append({"event": "progress", **figures, **more})
        lines.append({"event": "epoch", **figures, **more, "worker_times": times})
        if validation:
            lines.append({"event": "validation", **figures, "loss": validation[n - 1]})
    lines += [{"event": end}] if end else []
    model.parent.mkdir(parents=True, exist_ok=True)
    events_of(model).write_text("".join(json.dumps(line) + "\n" for line in lines))
    return model.parent


def events_of(model):
    return model.with_name(f"{model.name}.events.jsonl")


def page(*paths):
    return tutti("report", *paths, "-o", "-").stdout


def texts(markup, pattern):
    found = re.findall(pattern, markup, re.DOTALL)
    return [html.unescape(re.sub(r"<[^>]*>", "", part)) for part in found]


def verdicts(*paths):
    return texts(page(*paths), r'class="verdict \w+"><p>(.*?)</p>')


def states(markup):
    return texts(markup, r'class="state \w+">(.*?)<')


def names(markup):
    return texts(markup, r'<a href="#run\d+">(.*?)</a>')


@pytest.mark.parametrize(
    ("times", "expected"),
    [
        ([[9, 1, 0]], "Compute limits this run. The worker computes for 90%"),
        ([[8.6, 0, 1.4], [8.6, 1.4, 0]], "Compute limits this run. The workers compute for 86%"),
        ([[8.4, 1.6, 0]], "Waiting for data limits this run. The worker waits"),
        ([[5, 4, 1], [5, 3, 2]], "The workers wait for their next minibatch 35% of the time"),
        ([[3, 0, 7], [3, 6, 1], [3, 0, 7]], "data limits this run. Worker 1 waits"),
        ([[4, 0, 6], [5, 0, 5], [9, 0, 1]], "Worker 2 computes for 90% of the time, where the "
         "others need 45%"),
        ([[5, 0, 5]] * 40 + [[8, 0, 2]] + [[5, 0, 5]] * 23, "limits this run. Worker 40"),
        ([[3, 1, 6], [5, 0, 5]], "The exchange limits this run. Every worker spends at least 50%"),
        ([[0, 0, 0]], "Too few steps to tell"),
    ],
)  # fmt: skip
def test_what_limits_a_run(tmp_path, times, expected):
    (verdict,) = verdicts(record(tmp_path / "model", times=times))
    assert expected in verdict


@pytest.mark.parametrize(
    ("losses", "validation", "expected"),
    [
        ((2, 1, 0.5, 0.3), (2, 1.5, 1.55, 1.6), "overfitting. The validation loss has risen from "
         "1.500 in epoch 2 to 1.600"),
        ((2, 1, 0.5, 0.3), (2, 1.5, 1.55, 1.57), None),
        ((2, 1, 0.5, 0.3), (2, 1.6, 1.5, 1.9), None),
        ((2, 1, 0.5, 0.3), (0.3, 0.0002, 0.0003, 0.0004), None),
        ((2, 1, 1.1, 1.2), (2, 1.5, 1.7, 1.9), None),
        ((2, 1, 1.6), None, "rising. The training loss was 1.000 in epoch 2, and is now 1.600"),
        ((-1, -2, -1.9), None, None),
        ((2, 1, None), None, "The training diverged"),
        ((2, 1.995, 1.99), None, "not learning. The training loss began at 2.000, and is 1.990"),
        ((2, 2), None, None),
    ],
)  # fmt: skip
def test_how_the_learning_goes(tmp_path, losses, validation, expected):
    *found, _speed = verdicts(record(tmp_path / "model", losses, validation))
    assert [expected in text for text in found] == [True] if expected else not found


def test_only_the_latest_start_is_judged(tmp_path):
    events = events_of(tmp_path / "model")
    record(tmp_path / "model", times=[[1, 9, 0]] * 2, end="stopped")
    before = events.read_text()
    record(tmp_path / "model", (2, 1, 0.8, 0.7))
    start_line, *_, progress, epoch, done = events.read_text().splitlines(keepends=True)
    for steps_since, expected in ((19, "Too few steps"), (20, "Compute limits")):
        resume = json.dumps({"event": "resume", "step": 4 * STEPS - steps_since}) + "\n"
        events.write_text(before + start_line + resume + progress + epoch + done)
        assert verdicts(tmp_path)[0].startswith(expected)


def train(corpus, settings, *arguments, layers="24:16:5", **options):
    changes = f"train=[SimpleNetworkBuilder=[layerSizes={layers}]; SGD=[{settings}]]"
    run(corpus.config, "command=train", changes, "--threads", 1, *arguments, **options)
    return verdicts(corpus.model.parent)


def test_a_real_run_on_a_slow_disk(corpus):
    """The other limits are provoked in tests/python/test_recording.py."""
    slow = {"LD_PRELOAD": str(TUTTI.parent / "bench/libbench_slow_reads.so"), "SLOW_READ_MS": "60"}
    plain = "train=[SimpleNetworkBuilder=[applyMeanVarNorm=false; needPrior=false]]"
    found = train(corpus, "maxEpochs=1", plain, env=slow)
    assert found[-1].startswith("Waiting for data limits")


def test_a_real_run_that_overfits(corpus):
    few = (corpus.folder / "train.scp").read_text().splitlines(keepends=True)[:2]
    (corpus.folder / "train.scp").write_text("".join(few))
    relu = "train=[SimpleNetworkBuilder=[layerTypes=RectifiedLinear]]"
    settings = "maxEpochs=8; epochSize=2000; minibatchSize=100; learningRatesPerMB=0.3"
    found = train(corpus, settings, relu, layers="24:200:5")
    assert found[0].startswith("The model is overfitting")


def test_a_real_run_that_diverges(corpus):
    assert train(corpus, "learningRatesPerMB=1e38", status=1)[0].startswith("The training diverged")
    markup = page(corpus.model)
    assert states(markup) == ["diverged"] and "training diverged at step" in markup


@pytest.mark.parametrize(
    ("ending", "state"), [(signal.SIGKILL, "killed"), (signal.SIGTERM, "stopped")]
)
def test_a_run_is_shown_while_it_goes_and_after_its_end(corpus, ending, state):
    process = start([TUTTI, "run", corpus.config, "train=[SGD=[maxEpochs=100000]]", "--json"])
    try:
        next(line for line in process.stdout if b'"validation"' in line)
        process.send_signal(signal.SIGSTOP)
        markup = page(corpus.folder)
    finally:
        process.send_signal(ending)
        process.send_signal(signal.SIGCONT)
        finish(process, status=None)
    assert states(markup) == ["running"] and 'class="network"' in markup
    assert states(page(corpus.folder)) == [state]


def test_runs_are_found_and_named_by_what_tells_them_apart(tmp_path):
    for name in ("exp/lr10/models/m", "exp/lr2/models/m", "both/a", "both/b", "both/deeper/c"):
        record(tmp_path / name)
    exp, both = tmp_path / "exp", tmp_path / "both"
    assert names(page(exp)) == ["lr2", "lr10"]
    assert names(page(both, both / "deeper/..", events_of(both / "a"))) == ["a", "b"]
    assert names(page(both / "b", both / "deeper")) == ["b", "deeper/c"]
    assert texts(page(both / "a"), "<h1>(.*?)</h1>") == ["both/a"]


def test_the_page_goes_beside_the_run_or_where_it_is_told(tmp_path):
    record(tmp_path / "a/m"), record(tmp_path / "b/m")
    for arguments, path in ((["a/"], "a/report.html"), (["a", "b"], "report.html"),
                            (["a", "-o", "new/x.html"], "new/x.html")):  # fmt: skip
        assert tutti("report", *arguments, cwd=tmp_path).stdout == f"{path}\n"
        assert (tmp_path / path).read_text().endswith("</html>\n")
    (tmp_path / "link").symlink_to("new/x.html")
    tutti("report", "b", "-o", "link", cwd=tmp_path)
    assert "<h1>b/m</h1>" in (tmp_path / "new/x.html").read_text()


def test_the_page_replaces_only_a_page(tmp_path):
    record(tmp_path / "m")
    (tmp_path / "m").write_text("weights")
    for path in (tmp_path / "m", events_of(tmp_path / "m")):
        before = path.read_text()
        assert "exists and is no page" in tutti("report", tmp_path, "-o", path, status=2).error
        assert path.read_text() == before
    for _ in range(2):
        tutti("report", tmp_path, "-o", tmp_path / "latest")
    assert tutti("report", tmp_path, "-o", "/dev/fd/1").stdout.endswith("</html>\n")


def test_rounding_does_not_stretch_an_axis(tmp_path):
    events = events_of(record(tmp_path / "m") / "m")
    rounded = events.read_text().replace('"metric": 0.5,', '"metric": 1.00000000000001,')
    events.write_text(rounded.replace('"metric": 0.25,', '"metric": -1e-16,'))
    markup = page(tmp_path)
    ticks = [tick for tick in texts(markup, r'class="y"[^>]*>(.*?)<') if tick.endswith("%")]
    assert (ticks[0], ticks[-1]) == ("0%", "100%") and "cut off" not in markup


def test_what_is_no_run_is_refused(tmp_path):
    assert "has no record of a run" in tutti("report", tmp_path, status=2).error
    assert "No such file" in tutti("report", tmp_path / "absent", status=2).error
    assert not list(tmp_path.iterdir())
    events_of(tmp_path / "m").write_text("Finished Epoch[ 1 of 3]\n")
    assert "m.events.jsonl holds no event" in tutti("report", tmp_path, status=2).error
    record(tmp_path / "m")
    assert "Is a directory" in tutti("report", tmp_path, "-o", tmp_path, status=2).error


def test_a_record_reads_the_same_cut_short_or_saved_by_an_editor(tmp_path):
    def body():
        return page(tmp_path).split("<footer>")[0]

    record(tmp_path / "m", end=None)
    clean, expected = events_of(tmp_path / "m").read_text(), body()
    edited = "\ufeff" + clean.replace("\n", "\r\n\r\n")
    for text in (clean + '{"event": "epoch", "epo', clean + "\0" * 99, edited):
        events_of(tmp_path / "m").write_bytes(text.encode())
        assert body() == expected
    events_of(tmp_path / "m").write_text(clean.replace("\n", "\n{lost\n", 1))
    assert "m.events.jsonl:2 is damaged" in body()


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("chromium is not installed")
    opened = Browser(tmp_path_factory.mktemp("profile"))
    yield opened
    opened.close()


def show(browser, output, *paths):
    """Opens the report, and checks what must hold of any."""
    tutti("report", *paths, "-o", output)
    assert not re.search(r"\b(nan|inf)\b", output.read_text())
    browser.open(output)
    browser.each("details", "e.open = true")
    for width in (375, 1280):
        browser.view(width)
        assert browser.each("html", "e.scrollWidth - e.clientWidth") == [0]
        beyond = "(r => r.left < c.left || r.right > c.right)(e.getBoundingClientRect())"
        card = "e.closest('.card').getBoundingClientRect()"
        assert not any(
            browser.each(".chart text, .chart path, .network", f"(c => {beyond})({card})")
        )
    requests = [x["request"]["url"] for x in browser.heard("Network.requestWillBeSent")]
    assert requests == [output.as_uri()]
    assert not browser.heard("Log.entryAdded") + browser.heard("Runtime.consoleAPICalled")
    assert not browser.each("script, img, iframe")


def test_the_page_of_a_real_run(browser, corpus):
    result = run(corpus.config, workers=2)
    show(browser, corpus.folder / "page.html", corpus.folder)
    assert browser.each(".chart b") == ["Loss", "Error", "Learning rate", "Speed"]
    assert browser.each(".bars li > span") == ["worker 0", "worker 1"]
    assert "features" in browser.each(".network")[0] and "24:16:5" in browser.each("pre")[0]
    losses, errors = result.column("validation", "loss"), result.column("validation", "metric")
    assert browser.each(".tiles b")[:2] == [f"{errors[-1]:.2%}", f"{losses[-1]:#.4g}"]
    assert browser.each(".epochs td:nth-child(4)") == [f"{loss:#.4g}" for loss in losses]

    # Read off the chart as a person would: by the places of the dots among the labelled lines.
    middle = "(r => r.top + r.height / 2)(e.getBoundingClientRect())"
    chart = ".chart:nth-child(2)"
    ticks = [float(text.rstrip("%")) / 100 for text in browser.each(f"{chart} .y")]
    lines = browser.each(f"{chart} line:not(.base)", middle)
    scale = (ticks[-1] - ticks[0]) / (lines[-1] - lines[0])
    dots = [ticks[0] + scale * (y - lines[0]) for y in browser.each(f"{chart} circle", middle)]
    assert dots == pytest.approx(errors, abs=0.002)
    assert browser.each(f"{chart} circle", "e.getAttribute('cx')") == [
        "33.33%",
        "66.67%",
        "100.00%",
    ]

    backgrounds = []
    for scheme in ("light", "dark"):
        browser.view(1280, scheme)
        (colour,) = browser.each("body", "getComputedStyle(e).backgroundColor")
        backgrounds.append(int(re.search(r"\d+", colour)[0]))
    assert backgrounds[0] > 200 > 50 > backgrounds[1]


def test_markup_in_names_paths_messages_and_configs_stays_text(browser, corpus):
    model = corpus.folder / SCRIPT / "'&amp;"
    run(corpus.config, f'modelPath="{model}"', "command=train")
    with events_of(model).open("a") as events:
        for kind in ("start", "warning", "failed"):
            print(json.dumps({"event": kind, "message": SCRIPT, "kernels": SCRIPT}), file=events)
    other = record(corpus.folder / ("long" * 50) / "\udcff")
    for paths in ([model], [other, model]):
        show(browser, corpus.folder / "page.html", *paths)
        assert browser.evaluate("document.title").endswith("tutti report")
        for selector in (".path", ".facts", ".said", ".messages", "pre"):
            assert SCRIPT in browser.each(selector)[-1]
    assert browser.each(".runs tbody th") == ["long" * 50 + "/\ufffd", f"{SCRIPT}/'&amp;"]


def test_odd_runs_alone_and_together(browser, tmp_path):
    output = tmp_path / "page.html"
    show(browser, output, record(tmp_path / "none/m", (), end=None))
    assert browser.each(".state") == ["killed"] and not browser.each(".chart")
    show(browser, output, record(tmp_path / "one/m", [0], [0]))
    assert len(browser.each(".chart:first-child circle")) == 2
    show(browser, output, record(tmp_path / "gaps/m", (3, None, 2, 1, 1e30), [None] * 5))
    assert browser.each(".chart:first-child path", "e.getAttribute('d')")[0].count("M") == 2
    assert "cut off" in browser.each(".chart figcaption")[0]
    losses = [9 / n for n in range(1, 2001)]
    show(browser, output, record(tmp_path / "big/m", losses, losses, BUSY * 32, size=10**9))
    assert len(browser.each(".bars li")) == 64 and output.stat().st_size < 100_000

    for name, rate in (("big", 1), ("gaps", 2)):
        (tmp_path / name / "m.resolved.cntk").write_text(f"seed = 1\nrate = {rate}\n")
    show(browser, output, tmp_path)
    assert browser.each(".runs tbody th") == ["big", "gaps", "none", "one"]
    assert browser.each(".chart:first-child .x")[-1] == "samples"
    assert browser.each("mark") == ["rate = 2"]
