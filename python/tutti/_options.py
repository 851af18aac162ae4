"""Python values to C structs, by the types in the headers. No struct is spelt out a second time."""

from __future__ import annotations

import difflib
import numbers
import operator
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from ._c import encode, ffi
from .errors import UsageError

# A number, or one for each epoch.
Schedule = float | Iterable[float]


class Options:
    """A struct, with the memory that it points to. None leaves a field at its default.

    An enum takes the end of an enumerator's name, such as "adam" for TUTTI_RULE_ADAM. A pointer
    `things` takes a list, and sets `n_things`. A nested struct takes a dict.
    """

    def __init__(self, ctype: str, fields: Mapping[str, Any], defaults: Any = None) -> None:
        self._kept: list[Any] = []
        self.pointer = ffi.new(f"{ctype} *", defaults)
        self._fill(self.pointer[0], fields)

    def _fill(self, struct: Any, fields: Mapping[str, Any]) -> None:
        types = {name: field.type for name, field in ffi.typeof(struct).fields}
        known = [name for name in types if name.removeprefix("n_") == name or name[2:] not in types]
        for name, value in fields.items():
            if name not in known:
                nearest = difflib.get_close_matches(name, known, 1, 0)[0]
                raise UsageError(f"there is no option '{name}'; the nearest is '{nearest}'")
            if value is None:
                continue
            try:
                self._set(struct, name, types, value)
            except (TypeError, OverflowError, IndexError):
                raise UsageError(f"the option '{name}' cannot be {value!r}") from None

    def _set(self, struct: Any, name: str, types: dict[str, Any], value: Any) -> None:
        ctype = types[name]
        if f"n_{name}" in types:
            value = list(value)
            setattr(struct, f"n_{name}", len(value))
        if ctype.kind == "struct" and isinstance(value, Mapping):
            self._fill(getattr(struct, name), value)
        else:
            setattr(struct, name, self._convert(ctype, value, name))

    def _convert(self, ctype: Any, value: Any, name: str) -> Any:
        if isinstance(value, Options):
            self._kept.append(value)
            return value.pointer if ctype.kind == "pointer" else value.pointer[0]
        if ctype.kind == "enum":
            return enumerator(ctype, value, name)
        if ctype.kind == "array":
            return [self._convert(ctype.item, item, name) for item in value]
        if ctype.kind == "pointer":
            return self._point_to(ctype.item, value, name)
        if ctype.kind == "struct":
            fields = _spell_out(ctype.cname, value)
            return self._convert(ctype, Options(ctype.cname, fields), name)
        if ctype.kind != "primitive":
            raise TypeError
        return _number(ctype.cname, value)

    def _point_to(self, item: Any, value: Any, name: str) -> Any:
        if isinstance(value, ffi.CData):
            memory = value
        elif item.cname == "char":
            memory = ffi.new("char[]", encode(value, f"the option '{name}'"))
        else:
            items = value if isinstance(value, list) else [value]
            memory = ffi.new(
                ffi.getctype(item, "[]"), [self._convert(item, x, name) for x in items]
            )
        self._kept.append(memory)
        return memory


def _number(cname: str, value: Any) -> Any:
    if cname in ("double", "float"):
        if not isinstance(value, numbers.Real):
            raise TypeError
        return float(value)
    return operator.index(bool(value) if isinstance(value, np.bool_) else value)


def _spell_out(cname: str, value: Any) -> Mapping[str, Any]:
    """The fields of the structs that Python writes as one plain value."""
    if cname == "tutti_schedule":
        values = list(value) if isinstance(value, Iterable) else [value]
        return {"values": values, "count": len(values)}
    if cname == "tutti_path" and isinstance(value, (str, os.PathLike)):
        return {"path": value}
    if cname in ("tutti_sampling", "tutti_cmvn") and isinstance(value, str):
        return {"kind": value}
    if not isinstance(value, Mapping):
        raise TypeError
    return value


def enumerators(ctype: Any) -> dict[str, int]:
    """An enum's values by their names, in lower case and without what all of those start with."""
    start = os.path.commonprefix(list(ctype.relements)).rfind("_") + 1
    return {name[start:].lower(): value for name, value in ctype.relements.items()}


def enumerator(ctype: Any, word: object, what: str) -> int:
    """The value that `word` names."""
    choices = enumerators(ctype)
    if isinstance(word, str) and word in choices:
        return choices[word]
    listed = ", ".join(map(repr, sorted(choices, key=choices.__getitem__)))
    raise UsageError(f"'{what}' is {word!r}, but must be one of {listed}")


def refuse_fields(options: Mapping[str, Any], **instead: str) -> None:
    """For the fields of a struct that this package sets, from the arguments that are named."""
    for name in instead.keys() & options.keys():
        raise UsageError(f"there is no option '{name}' here; use {instead[name]}")


def one_of(**alternatives: Any) -> tuple[str | None, Any]:
    """The name and value of the one argument that is given, or (None, None)."""
    given = [(name, value) for name, value in alternatives.items() if value is not None]
    if len(given) > 1:
        raise UsageError(f"give only one of {given[0][0]} and {given[1][0]}")
    return given[0] if given else (None, None)
