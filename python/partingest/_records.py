"""Passes a record's JSON through a transform function, losing no digit on the way."""

import json
import re
from collections.abc import Callable, Iterable
from datetime import date
from decimal import Decimal
from typing import Any

Record = dict[str, Any]
Transform = Callable[[Record], Record | Iterable[Record] | None]


class _Spelled(float):
    """A number that remembers its text, which may have more digits than a float holds."""

    text: str


def _parse_spelled(text: str) -> float:
    number = _Spelled(text)
    number.text = text
    return number


def _as_text(value: object) -> str:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, Decimal):
        return f"{value:f}"
    raise TypeError(f"a transform returned a {type(value).__name__}, which JSON cannot hold")


_decode = json.JSONDecoder().decode
_decode_spelled = json.JSONDecoder(parse_float=_parse_spelled).decode
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_as_text).encode
# Any number with up to 15 digits survives as a float.
_has_long_number = re.compile(r"[0-9.]{17}").search


def _encode_spelled(value: object) -> str:
    if isinstance(value, _Spelled):
        return value.text
    if isinstance(value, dict):
        pairs = (f"{_encode(str(name))}:{_encode_spelled(item)}" for name, item in value.items())
        return f"{{{','.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_encode_spelled, value))}]"
    return _encode(value)


def apply(transform: Transform, text: str) -> list[bytes]:
    decode, encode = (
        (_decode_spelled, _encode_spelled) if _has_long_number(text) else (_decode, _encode)
    )
    made = transform(decode(text))
    texts = []
    for record in () if made is None else (made,) if isinstance(made, dict) else made:
        if not isinstance(record, dict):
            raise TypeError("a transform must return a dict, an iterable of dicts, or None")
        texts.append(encode(record).encode())
    return texts
