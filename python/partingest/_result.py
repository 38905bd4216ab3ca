"""Turns a result's JSON into an object, by the annotations of its class."""

import copy
import types
import typing
from datetime import datetime
from typing import Any


class Result:
    """Has an attribute for each field of the command's JSON. `from` is spelled `from_`."""

    _document: dict[str, Any]

    def __init__(self, document: dict[str, Any]) -> None:
        vars(self)["_document"] = document
        for name, kind in _fields(type(self)).items():
            vars(self)[name] = _convert(document.get(name.removesuffix("_")), kind)

    def to_dict(self) -> dict[str, Any]:
        """The JSON that the command prints, as plain dicts and lists."""
        return copy.deepcopy(self._document)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self._document == other._document

    def __repr__(self) -> str:
        fields = (f"{name}={getattr(self, name)!r}" for name in _fields(type(self)))
        return f"{type(self).__name__}({', '.join(fields)})"


_FIELDS: dict[type, dict[str, Any]] = {}


def _fields(kind: type) -> dict[str, Any]:
    if kind not in _FIELDS:
        hints = typing.get_type_hints(kind)
        _FIELDS[kind] = {name: hint for name, hint in hints.items() if name != "_document"}
    return _FIELDS[kind]


def _convert(value: Any, kind: Any) -> Any:
    if value is None:
        return None
    if isinstance(kind, types.UnionType):  # With None, which comes last.
        return _convert(value, kind.__args__[0])
    if isinstance(kind, types.GenericAlias):
        if isinstance(value, list):
            return [_convert(item, kind.__args__[0]) for item in value]
        return copy.deepcopy(value)
    if kind is datetime:
        return datetime.fromisoformat(value)
    return kind(value) if issubclass(kind, Result) else value
