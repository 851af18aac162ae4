"""What the commands say about themselves: --help, the man page and completion."""

import os
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from harness import TUTTI, tutti

ROOT = Path(__file__).resolve().parents[2]


def section(text, heading):
    found = re.search(rf"^{heading}:\n(.*?)(\n\n|\Z)", text, re.MULTILINE | re.DOTALL)
    return re.findall(r"^  (\S.*)", found[1], re.MULTILINE) if found else []


@pytest.fixture(scope="module")
def helps():
    names = [line.split()[0] for line in section(tutti("--help").stdout, "commands")]
    assert {"run", "check", "help"} <= set(names)
    return {name: tutti(name, "--help").stdout for name in names}


def options_in(text):
    return [line.split()[0] for line in section(text, "options")]


def output_of(*words, **options):
    if not shutil.which(words[0]):
        pytest.skip(f"{words[0]} is not installed")
    done = subprocess.run(words, capture_output=True, text=True, timeout=60, **options)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_every_command_has_examples_and_a_page(helps):
    for name, text in helps.items():
        assert text.startswith(f"usage: tutti {name} ")
        assert any(f"tutti {name} " in example for example in section(text, "examples"))
        assert (ROOT / re.search(r"docs/\S+\.md", text)[0]).is_file()
        assert tutti("help", name).stdout == text


def test_examples_use_options_that_exist(helps):
    for text in [tutti("--help").stdout, *helps.values()]:
        for example in section(text, "examples"):
            words = shlex.split(re.search(r"tutti (.*?)( \| |\)$|$)", example)[1])
            # The line is read before --version is heeded, and a fault in it comes first.
            assert tutti("--version", *words).stdout.startswith("tutti ")
    assert "unknown option" in tutti("--version", "run", "--absent", status=2).error


def test_the_manual_has_every_command_and_option(helps):
    pages = "".join(page.read_text() for page in (ROOT / "docs").glob("*.md"))
    for name, text in helps.items():
        assert f"tutti {name} " in (ROOT / "docs" / "command.md").read_text()
        assert [option for option in options_in(text) if option not in pages] == []


def test_the_man_page_is_clean_roff_and_has_everything(helps):
    roff = tutti("help", "--man").stdout
    page = output_of("groff", "-man", "-Tascii", "-ww", "-P-cbou", "-rLL=400n", input=roff)
    for name, text in helps.items():
        assert f"   tutti {name} " in page
        assert all(word in page for word in options_in(text) + section(text, "examples"))


def offered_by_bash(line):
    script = f"""source <('{TUTTI}' completion bash)
        COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _tutti; echo "${{COMPREPLY[@]}}" """
    return output_of("bash", "-c", script, "bash", *line.split(" ")).split()


def offered_by_fish(line):
    script = f"'{TUTTI}' completion fish | source; complete -C '{line}'"
    path = f"{Path(TUTTI).parent}:{os.environ['PATH']}"
    shown = output_of("fish", "-c", script, env=os.environ | {"PATH": path})
    return [row.split("\t")[0] for row in shown.splitlines()]


@pytest.mark.parametrize("offered", [offered_by_bash, offered_by_fish])
def test_completion(helps, offered):
    assert set(offered("tutti ")) == helps.keys()
    assert offered("tutti ru") == ["run"]
    assert set(offered("tutti run a.cntk --r")) == {"--rollback", "--restarts"}
    assert offered("tutti completion zs") == ["zsh"]
    assert offered("tutti info --rol") == []


def test_zsh_takes_its_script(tmp_path):
    script = f"source <('{TUTTI}' completion zsh); print -r $_comps[tutti]"
    assert "-F _tutti" in output_of("zsh", "-fc", script, env=os.environ | {"HOME": str(tmp_path)})
