"""How a block of each language is run, in a copy of the workspace."""

import json
import os
import re
import shlex
import sys
from pathlib import Path

from contexts import CONFIGS, EXCUSED, PROGRAMS, SCRIPTS, SHELLS

import harness

HERE = Path(__file__).resolve().parent
BUILD = harness.TUTTI.parent
ENVIRONMENT = {
    "PATH": f"{BUILD}:{HERE}:{os.environ['PATH']}",
    "PYTHONPATH": f"{harness.ROOT / 'python'}:{harness.ROOT / 'tests' / 'fuzz'}",
    "TUTTI_BUILD": str(BUILD),
    "TUTTI_PYTHON": sys.executable,
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
}
AN_EXCUSED_COMMAND = re.compile(
    rf"(^(?:\w+=\w+ )?|\| |&& )({'|'.join(map(re.escape, EXCUSED))})(?=\s)", re.MULTILINE
)


def call(folder, *words):
    return harness.finish(harness.start(words, folder, ENVIRONMENT), timeout=300)


def excuse(text):
    return AN_EXCUSED_COMMAND.sub(r"\1excused \2", text)


def context(table, block, default=None):
    for (page, start), value in table.items():
        if page == block.page and block.text.startswith(start):
            return value
    assert default, f"nothing runs {block}; give it a line in tests/docs/contexts.py"
    return default


def run_shell(folder, text):
    python = 'python() { "$TUTTI_PYTHON" "$@"; }\n'
    call(folder, "bash", "-euxo", "pipefail", "-c", python + excuse(text))


def shell(block, folder):
    run_shell(folder, context(SHELLS, block, "@BLOCK@").replace("@BLOCK@", block.text))


def session(block, folder):
    """Commands after a prompt, among examples of their output."""
    commands = re.findall(r"^\$ (.*\n)", block.text, re.MULTILINE)
    assert commands, f"{block} has no command"
    run_shell(folder, "".join(commands))


def output(block, folder):
    """There is nothing to run, so it must be no command."""
    commands = re.findall(r"^(?:\$ |\./run |tutti [a-z]).*", block.text, re.MULTILINE)
    assert not commands, f"{block} holds commands, and so is not `text`"


def data_file(block, folder):
    (folder / "example").write_text(block.text)
    result = call(folder, "tutti", "dump", "example", "--json")
    assert result.objects and not result.stderr


def config(block, folder):
    around = context(CONFIGS, block)
    (folder / around.name).write_text(around.text.replace("@BLOCK@", excuse(block.text)))
    log = call(folder, "tutti", around.verb, around.name, *around.arguments).stderr
    assert "warning" not in log.lower(), log


def compiler():
    """As the build calls it for the library's own files, with every warning an error."""
    commands = json.loads((BUILD / "compile_commands.json").read_text())
    words = next(shlex.split(c["command"]) for c in commands if c["file"].endswith("/sync/sync.c"))
    return [*words[: words.index("-o")], "-Werror"]


def compile_fragment(block, folder, *options):
    around = (HERE / "programs" / context(PROGRAMS, block)).read_text()
    (folder / "fragment.c").write_text(around.replace("@BLOCK@", block.text))
    includes = (f"-I{HERE / 'programs'}", f"-I{harness.ROOT / 'tests' / 'fuzz'}")
    call(folder, *compiler(), *includes, "fragment.c", *options)


def c_fragment(block, folder):
    if not context(PROGRAMS, block).startswith("main_"):
        compile_fragment(block, folder, "-c")
        return
    # The pages leave out the tests of each status, and the programs judge the result instead.
    linking = (f"-L{BUILD}", f"-Wl,-rpath,{BUILD}", "-ltutti")
    compile_fragment(block, folder, "-Wno-unused-result", "-o", "fragment", *linking)
    call(folder, "./fragment")


def python_script(blocks, folder):
    page = blocks[0].page
    assert page in SCRIPTS, f"nothing runs {blocks[0]}; give it a line in tests/docs/contexts.py"
    around = SCRIPTS[page]
    text = around.text.replace("@BLOCK@", "\n".join(block.text for block in blocks))
    (folder / "page.py").write_text(text)
    launcher = ("tutti", "launch", "-n", around.workers) if around.workers else (sys.executable,)
    call(folder, *launcher, "page.py")


RUNNERS = {
    "sh": shell,
    "console": session,
    "text": output,
    "mlf": data_file,
    "ctf": data_file,
    "cntk": config,
    "brainscript": config,
    "ndl": config,
    "c": c_fragment,
}


def run_page(blocks, folder):
    """In their order, so a block may use what an earlier one has made."""
    for block in blocks:
        print(f"running {block}")
        if block.language != "python":
            assert block.language in RUNNERS, f"{block} must name python or one of {list(RUNNERS)}"
            RUNNERS[block.language](block, folder)
    if script := [block for block in blocks if block.language == "python"]:
        python_script(script, folder)
