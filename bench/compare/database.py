"""The sections of docs/databases.md and docs/scaling.md."""

import contextlib
import os
import statistics
import time
from concurrent.futures import ThreadPoolExecutor

from compare.exports import Export, Truth
from compare.loaders import POSTGRES, Cost, Partingest, psql
from compare.page import table
from compare.sections import Bench, note

ROUNDS = 3


def load_then_copy(loader: Partingest, mode: str) -> tuple[float, float]:
    """The seconds of a load, and of a bare COPY of its rows into a table like its own."""
    loader.configure(ledger={"url": POSTGRES}, sink={"url": POSTGRES, "mode": mode})
    psql("CHECKPOINT")
    load = note(mode, loader.load())
    truth = loader.export.truth
    if mode == "append":  # The duplicates stay.
        truth = Truth(load.report["records_read"], loader.table().accounts)
    loader.check(truth)
    dump = loader.folder / "rows.bin"
    psql(f"\\copy (SELECT * FROM {loader.name} ORDER BY _key, _row) TO '{dump}' (FORMAT binary)")
    psql(f"CREATE TABLE bare (LIKE {loader.name} INCLUDING ALL); DROP TABLE {loader.name}")
    psql(f"ALTER TABLE bare RENAME TO {loader.name}")
    psql("CHECKPOINT")
    start = time.monotonic()
    psql(f"\\copy {loader.name} FROM '{dump}' (FORMAT binary)")
    copy = time.monotonic() - start
    loader.check(truth)
    return load.wall, copy


def postgresql(bench: Bench) -> str:
    figures = []
    for mode in ("merge", "append"):
        pairs = []
        for _ in range(ROUNDS):
            with contextlib.closing(bench.ours(bench.bulk(), "PostgreSQL")) as loader:
                pairs.append(load_then_copy(loader, mode))
        ratios = sorted(load / copy for load, copy in pairs)
        times = [f"{statistics.median(seconds):.1f} s" for seconds in zip(*pairs, strict=True)]
        ratio = f"**{statistics.median(ratios):.2f}** ({ratios[0]:.2f} to {ratios[-1]:.2f})"
        figures.append([f"`{mode}`", *times, ratio])
    return table(["Mode", "Load", "Bare `COPY`", "Ratio"], figures)


def share(bench: Bench, export: Export, ledger: str, sink: str, cores: list[int]) -> list[Cost]:
    days = sorted(folder.name.removeprefix("dt=") for folder in export.folder.iterdir())
    with contextlib.closing(bench.ours(export, sink)) as loader:
        loader.configure(limits={"threads": 1})
        if ledger == "PostgreSQL":
            loader.configure(ledger={"url": POSTGRES})
        backfill = [
            loader.command,
            "backfill",
            "pipeline.json",
            "--from",
            days[0],
            "--to",
            days[-1],
        ]
        pinned = [["taskset", "--cpu-list", core, *backfill, "--json"] for core in cores]
        with ThreadPoolExecutor(len(cores)) as pool:
            costs = list(pool.map(loader.measure, pinned))
        loader.check(export.truth)
    return costs


def workers(bench: Bench) -> str:
    cores = sorted(os.sched_getaffinity(0))[:2]
    if len(cores) < 2:
        raise SystemExit("two workers need two cores")
    figures = []
    for ledger, sink in (("SQLite",) * 2, ("PostgreSQL",) * 2, ("PostgreSQL", "Delta")):
        walls: dict[int, list[float]] = {1: [], 2: []}
        records = set()
        for count in (1, 2) * ROUNDS:
            costs = share(bench, bench.bulk(), ledger, sink, cores[:count])
            walls[count].append(max(note(f"{count} into {sink}", cost).wall for cost in costs))
            records.add(sum(cost.report["records_read"] for cost in costs))
        if len(records) != 1:
            raise SystemExit(f"two workers read some records twice: {records}")
        one, two = map(statistics.median, walls.values())
        figures.append([f"{ledger}, {sink}", f"{one:.1f} s", f"{two:.1f} s", f"{one / two:.2f}"])
    return table(["Ledger and sink", "One worker", "Two", "Speed-up"], figures)
