"""Every fenced block of the manual runs. contexts.py has what a fragment needs around it."""

import shutil

import contexts
import manual
import pytest
import runners
import workspace

import harness

BLOCKS = {page.name: blocks for page in manual.PAGES if (blocks := manual.blocks(page))}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return workspace.make(tmp_path_factory.mktemp("workspace"))


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy", symlinks=True)


@pytest.mark.parametrize("page", BLOCKS)
def test_the_page_runs(page, folder):
    runners.run_page(BLOCKS[page], folder)


@pytest.mark.skipif(not (runners.BUILD / "build.ninja").exists(), reason="asks ninja how to link")
def test_the_example_of_a_method_trains(folder):
    """Linked into the command, it takes the place of model averaging with one block an epoch."""
    (block,) = (block for block in BLOCKS["CONTRIBUTING.md"] if "tt_sync_method" in block.text)
    runners.compile_fragment(block, folder, "-c")
    commands = runners.call(runners.BUILD, "ninja", "-t", "commands", "tutti").stdout
    (link,) = (line for line in commands.splitlines() if " -o tutti " in line)
    link = link.replace(" -o tutti ", f" -o '{folder}/changed' '{folder}/fragment.o' ")
    runners.call(runners.BUILD, "sh", "-c", link)
    (folder / "tutti-mpi.so").symlink_to(runners.BUILD / "tutti-mpi.so")

    def losses(command, steps):
        block = f"parallelizationMethod=ModelAveragingSGD; blockSteps={steps}"
        words = ("train.cntk", f"train=[SGD=[ParallelTrain=[{block}]]]", "makeMode=false")
        result = runners.call(folder, command, "run", *words, "-n", 2, "--json")
        return result.column("validation", "loss")

    expected = losses("tutti", 1000)
    assert len(expected) == 3
    assert losses("./changed", 1) == pytest.approx(expected, rel=1e-3)


def test_no_context_or_excuse_is_left_over():
    texts = [(block.page, block.text) for blocks in BLOCKS.values() for block in blocks]
    for page, start in [*contexts.SHELLS, *contexts.CONFIGS, *contexts.PROGRAMS]:
        assert any(name == page and text.startswith(start) for name, text in texts), (page, start)
    used = {found[1] for _, text in texts for found in runners.AN_EXCUSED_COMMAND.findall(text)}
    assert used == contexts.EXCUSED.keys()


def test_the_first_script_is_the_one_among_the_examples():
    code = (harness.ROOT / "examples/python/first.py").read_text().split('"""\n\n')[1]
    assert code in [block.text for block in BLOCKS["python.md"]]


@pytest.mark.parametrize(
    ("page", "language", "text", "complaint"),
    [
        ("new.md", "", "tutti help\n", "must name"),
        ("new.md", "text", "tutti help\n", "holds commands"),
        ("new.md", "python", "pass\n", "nothing runs"),
        ("new.md", "c", "int x;\n", "nothing runs"),
        ("new.md", "sh", "tutti info absent | cat\ntrue\n", "absent"),
        ("new.md", "sh", "srun tutti run a.cntk --absent\n", "unknown option"),
        ("new.md", "sh", "./run absent\n", "exit status 1"),
        ("learners.md", "cntk", "SGD = [ maxEpoch = 2 ]\n", "maxEpoch"),
    ],
)
def test_a_wrong_block_fails(folder, page, language, text, complaint):
    with pytest.raises(AssertionError, match=complaint):
        runners.run_page([manual.Block(page, 1, language, text)], folder)
