"""Writes fixtures/CODEC.avro: one record of every type, twice, by another implementation.

Needs fastavro, with cramjam and zstandard for its codecs.
"""

import datetime as dt
import decimal
import pathlib
import uuid

import fastavro


def logical(base: str, name: str, **more: object) -> dict[str, object]:
    return {"type": base, "logicalType": name, **more}


LINK = {"type": "record", "name": "Link", "fields": [{"name": "next", "type": ["null", "Link"]}]}
NOON = dt.datetime(2026, 8, 3, 12, 0, 0, 250000, tzinfo=dt.UTC)

# Name, type and value.
FIELDS: list[tuple[str, object, object]] = [
    ("flag", "boolean", True),
    ("least", "long", -(2**63)),
    ("single", "float", 1.1),
    ("doubles", {"type": "array", "items": "double"}, [2.0, float("nan"), float("-inf")]),
    ("text", ["null", "string"], 'é"\n\x01'),
    ("nothing", ["null", "string"], None),
    ("bytes", "bytes", b"\x00\xff"),
    ("suit", {"type": "enum", "name": "other.Suit", "symbols": ["A", "B"]}, "B"),
    ("suits", {"type": "map", "values": "other.Suit"}, {"k": "A"}),
    ("chain", LINK, {"next": {"next": None}}),
    ("price", logical("bytes", "decimal", precision=30, scale=3), decimal.Decimal("-0.256")),
    (
        "wide",
        logical("fixed", "decimal", size=16, precision=28, scale=2) | {"name": "Wide"},
        decimal.Decimal("10000000000000000000000000.01"),
    ),
    ("uuid", logical("string", "uuid"), uuid.UUID(int=1)),
    ("day", logical("int", "date"), dt.date(1969, 12, 31)),
    ("time", logical("int", "time-millis"), dt.time(1, 2, 3, 4000)),
    ("at", logical("long", "timestamp-millis"), NOON),
    ("local", logical("long", "local-timestamp-micros"), NOON.replace(tzinfo=None)),
    ("nanos", logical("long", "timestamp-nanos"), -1),
    ("unknown", logical("long", "furlongs"), 7),
]


def main() -> None:
    fields = [{"name": name, "type": kind} for name, kind, _ in FIELDS]
    schema = {"type": "record", "name": "Every", "namespace": "test", "fields": fields}
    record = {name: value for name, _, value in FIELDS}
    folder = pathlib.Path(__file__).parent / "fixtures"
    folder.mkdir(exist_ok=True)
    for codec in ("null", "deflate", "snappy", "zstandard"):
        with (folder / f"{codec}.avro").open("wb") as file:
            fastavro.writer(
                file, schema, [record] * 2, codec, sync_interval=1, sync_marker=b"0123456789abcdef"
            )


if __name__ == "__main__":
    main()
