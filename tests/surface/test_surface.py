"""What users' programs may rely on stays: surface.txt lists it, and may only grow.

To enter what is new:  PYTHONPATH=python:tests/e2e python3 tests/surface/test_surface.py
"""

import functools
import inspect
import re
import sys
from pathlib import Path

import harness
import tutti
from json_fields import json_surface
from tutti import _c

LIST = Path(__file__).with_name("surface.txt")
MADE_BY_THE_PACKAGE = (tutti.Event, tutti.Node, tutti.Parameter, tutti.Stored, tutti.Stream)


def c_surface():
    """Fields and enumerators go by their order, since initialisers and stored numbers do."""
    for name in dir(_c.lib):
        if name.startswith("tutti_"):
            yield f"C {name}", [_c.ffi.typeof(getattr(_c.lib, name)).cname.replace("(*)", "")]
    for name in _c.ffi.list_types()[0]:
        pointer = _c.ffi.typeof(f"{name} *")
        if pointer.kind == "function":
            yield f"C {name}", [pointer.cname]
        elif pointer.item.kind == "enum":
            yield f"C {name}", [f"{word}={n}" for n, word in sorted(pointer.item.elements.items())]
        elif pointer.item.kind == "struct":
            yield f"C {name}", [field for field, _ in pointer.item.fields or []]


def python_things():
    for name in tutti.__all__:
        thing = getattr(tutti, name)
        yield name, thing
        for inner, member in vars(thing).items() if inspect.ismodule(thing) else []:
            if not inner.startswith("_") and getattr(member, "__module__", "") == thing.__name__:
                yield f"{name}.{inner}", member


def parameters_of(thing):
    is_ours = inspect.isfunction(thing.__init__ if inspect.isclass(thing) else thing)
    if not is_ours or thing in MADE_BY_THE_PACKAGE:
        return []
    given = inspect.signature(thing).parameters.values()
    return [p.name for p in given if p.name != "self" and p.kind != p.VAR_KEYWORD]


def python_surface():
    for name, thing in python_things():
        yield f"Python {name}", parameters_of(thing)
        for inner, member in vars(thing).items() if inspect.isclass(thing) else []:
            if not inner.startswith("_"):
                yield f"Python {name}.{inner}", parameters_of(member)


def terms(text, heading):
    found = re.search(rf"^{heading}:\n(.*?)\n\n", text, re.MULTILINE | re.DOTALL)
    return re.findall(r"^  (\S+)", found[1], re.MULTILINE) if found else []


def command_surface():
    for command in terms(harness.tutti("--help").stdout, "commands"):
        yield f"command {command}", []
        for option in terms(harness.tutti(command, "--help").stdout, "options"):
            yield f"command {command} {option}", []


def config_surface():
    table = (harness.ROOT / "src/cntk/plan/key_table.c").read_text()
    return ((f"key {key}", []) for key in re.findall(r'^    \{"([^"]+)"', table, re.MULTILINE))


@functools.cache
def present():
    parts = (c_surface, python_surface, command_surface, config_surface, json_surface)
    return {name: " ".join(members) for part in parts for name, members in part()}


def listed():
    return dict(line.partition(": ")[::2] for line in LIST.read_text().splitlines())


def broken(old, new):
    """What is gone, or has changed otherwise than by growing at its end."""
    return [
        name
        for name, members in old.items()
        if name not in new or new[name].split()[: len(members.split())] != members.split()
    ]


def test_nothing_is_taken_away():
    assert broken(listed(), present()) == []


def test_all_that_is_new_is_listed():
    assert broken(present(), listed()) == [], __doc__


def test_only_growth_at_the_end_is_harmless():
    old = {"grown": "a b", "gone": "", "inserted": "a b", "renamed": "a b"}
    new = {"grown": "a b c", "inserted": "a c b", "renamed": "a bc", "added": ""}
    assert broken(old, new) == ["gone", "inserted", "renamed"]


if __name__ == "__main__":
    now = present()
    if losses := broken(listed(), now):
        sys.exit(f"this would break users' programs: {', '.join(losses)}")
    LIST.write_text("".join(f"{k}: {v}\n" if v else f"{k}\n" for k, v in sorted(now.items())))
