"""What filters, hashes and erasures add to the bulk load: "Shaping" in docs/performance.md."""

from typing import Any

from compare.exports import COLUMNS
from compare.loaders import MEASURES, Cost, ratio
from compare.page import table
from compare.sections import Bench, note

ROUNDS = 7
KEY = "a-key-for-benchmarks-0123456789"
FILTER_AND_HASH = "`drop_if`, and one column hashed with a key"
ERASED = "1,000,000 values erased"


def load(bench: Bench, case: str) -> Cost:
    loader = bench.ours(bench.bulk(), "Delta")
    columns: list[dict[str, str]] = [{"name": name, "type": kind} for name, kind in COLUMNS.items()]
    records: dict[str, Any] = {"id": "id", "time": "at", "columns": columns}
    if case == FILTER_AND_HASH:
        # It drops nothing, so that the sink's share of the work stays the same.
        records |= {"hash_key": KEY, "drop_if": {"status": ["test", "draft"]}}
        columns[list(COLUMNS).index("message_reference")]["hash"] = "hmac-sha256"
    if case == ERASED:
        records["hash_key"] = KEY
    loader.configure(records=records)
    if case == ERASED:
        values = (f"m-{number}\n" for number in range(1_000_000 // bench.shrink))
        (loader.folder / "values.txt").write_text("".join(values))
        words = ["--column", "message_reference", "--values-file", "values.txt"]
        loader.measure([loader.command, "erase", "pipeline.json", *words])
    return note(case, loader.load_once())


def shaping(bench: Bench) -> str:
    cases = ("Plain", FILTER_AND_HASH, ERASED)
    costs = {case: list[Cost]() for case in cases}
    for case in cases * ROUNDS:
        costs[case].append(load(bench, case))
    figures = [
        [case, *(f"{ratio(costs[case], costs['Plain'], what):.2f}" for what in MEASURES)]
        for case in cases[1:]
    ]
    return table(["Ratio to the plain load", "Wall", "CPU", "Peak memory"], figures)
