"""Feeds that are hard on a lake table: the section "Lake tables" of docs/performance.md."""

import collections
import contextlib
import datetime
import itertools
import json
import random
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import pyarrow
from isal import igzip

from compare import exports
from compare.exports import DAILY, NOW, Export, Truth
from compare.loaders import Cost, Partingest, median, ratio
from compare.page import table
from compare.sections import Bench, note

MIB = 2**20
TODAY = f"dt={NOW.date()}"
Row = tuple[str, str]


def day(ago: int) -> datetime.date:
    return NOW.date() - datetime.timedelta(ago)


def live_files(loader: Partingest) -> pyarrow.Table:
    return pyarrow.table(loader.delta().get_add_actions(flatten=True))


def most_files_a_day(loader: Partingest) -> int:
    return max(collections.Counter(live_files(loader)["partition.dt"].to_pylist()).values())


def stored_bytes(loader: Partingest) -> int:
    """With the log. Nothing is vacuumed, so this is all that was ever written."""
    files = (loader.folder / "table").rglob("*")
    return sum(file.stat().st_size for file in files if file.is_file())


def under_locks(bench: Bench) -> Iterator[Row]:
    with contextlib.closing(bench.ours(bench.bulk(), "Delta")) as loader:
        meter = bench.build / "bench" / "libpartingest_lock_meter.so"
        cost = loader.measure(["env", f"LD_PRELOAD={meter}", *loader.argv()])
        loader.check(loader.export.truth)
        share = float((loader.folder / "locked-seconds").read_text()) / cost.cpu
    yield "The bulk load", f"{share:.1%} of its CPU is spent with any mutex held"


def spread(bench: Bench, days: int, partitions: int) -> Export:
    """As many events as the bulk load, in 200 files that each have some of every day."""

    def make(folder: Path) -> Truth:
        dice, truth = random.Random(days), Truth()
        for file in range(200):
            events = [
                exports.event(dice, day(dice.randrange(days)))
                for _ in range(10_000 // bench.shrink)
            ]
            truth += Truth(len(events), sum(account for _, account in events))
            text = "".join(line for line, _ in events).encode()
            exports.put(
                folder / f"dt={day(file % partitions)}/{file}.json.gz", igzip.compress(text)
            )
        return truth

    return exports.kept(bench.data / f"spread-{days}-{partitions}-{bench.shrink}", DAILY, make)


def many_days(bench: Bench) -> Iterator[Row]:
    for partitions, where in ((1, "one partition"), (10, "ten partitions")):
        one, many, files = list[Cost](), list[Cost](), 0
        for _ in range(3):
            one.append(note("one day", bench.ours(spread(bench, 1, 1), "Delta").load_once()))
            with contextlib.closing(bench.ours(spread(bench, 365, partitions), "Delta")) as loader:
                many.append(note("365 days", loader.load()))
                loader.check(loader.export.truth)
                files = max(files, most_files_a_day(loader))
        yield (
            f"2,000,000 rows of 365 event days, in {where}",
            f"{ratio(many, one, 'cpu'):.2f} times the CPU of one day, and"
            f" {median(many).peak_mib:.0f} MiB; files a day: at most {files}",
        )


def stopping(bench: Bench) -> Iterator[Row]:
    export = spread(bench, 365, 1)
    whole, waits = bench.ours(export, "Delta").load_once().wall, []
    for eighth in range(1, 8):
        with contextlib.closing(bench.ours(export, "Delta")) as loader:
            quiet = subprocess.DEVNULL
            with subprocess.Popen(
                loader.argv(), cwd=loader.folder, stdout=quiet, stderr=quiet
            ) as run:
                time.sleep(whole * eighth / 8)
                run.terminate()
                sent = time.monotonic()
            waits.append(time.monotonic() - sent)
            loader.load()
            loader.check(export.truth)
    yield "SIGTERM at seven moments of such a load", f"It ends within {max(waits):.2f} s"


def small_partitions(bench: Bench) -> Iterator[Row]:
    with contextlib.closing(bench.ours(bench.tiny(72_000), "Delta")) as loader:
        note("720 hours", loader.load())
        loader.check(loader.export.truth)
        versions, files = loader.delta().version() + 1, most_files_a_day(loader)
    yield "720 hourly partitions of 100 rows", f"{versions} versions; files a day: at most {files}"


class CorrectedFeed:
    """Deliveries of new events and of corrections to earlier ones, each followed by a run."""

    def __init__(self, bench: Bench, vectors: bool) -> None:
        folder = bench.scratch / f"corrected-{time.monotonic_ns()}"
        self.loader = bench.ours(Export(folder, DAILY, Truth()), "Delta")
        options = {"deletion_vectors": "true"} if vectors else {}
        self.loader.configure(sink={"url": "delta:table", "options": options})
        self.dice, self.truth, self.numbers = random.Random(0), Truth(), itertools.count()

    def add(self, ago: int, count: int) -> list[str]:
        events = [exports.event(self.dice, day(ago)) for _ in range(count)]
        self.truth += Truth(count, sum(account for _, account in events))
        lines = [line for line, _ in events]
        self.put(f"dt={day(ago)}", lines)
        return lines

    def correct(self, lines: list[str]) -> None:
        self.put(TODAY, [line.replace('"status":"', '"status":"re') for line in lines])

    def put(self, partition: str, lines: list[str]) -> None:
        path = self.loader.export.folder / partition / f"{next(self.numbers):05}.json.gz"
        exports.put(path, igzip.compress("".join(lines).encode()))

    def close(self) -> None:
        with contextlib.closing(self.loader):
            self.loader.check(self.truth)


def updates(bench: Bench) -> Iterator[Row]:
    for vectors, how in ((True, "with deletion vectors"), (False, "without")):
        with contextlib.closing(CorrectedFeed(bench, vectors)) as feed:
            lines, warned = list[str](), False
            for _ in range(100):
                if lines:
                    feed.correct(feed.dice.sample(lines, max(50 // bench.shrink, 1)))
                lines += feed.add(0, 4950 // bench.shrink)
                warned |= "deletion_vectors" in json.dumps(feed.loader.load().report)
            written = stored_bytes(feed.loader)
            feed.loader.measure([feed.loader.command, "compact", "pipeline.json"])
            rows = sum(live_files(feed.loader)["size_bytes"].to_pylist())
        yield (
            f"100 runs of 5,000 rows into one day, 1% updates, {how}",
            f"{written / MIB:,.0f} MiB written, {written / rows:.1f} times the rows"
            + ("; a warning names the option" if warned else ""),
        )
    for vectors, how in ((True, "with deletion vectors"), (False, "without")):
        with contextlib.closing(CorrectedFeed(bench, vectors)) as feed:
            firsts = [feed.add(ago, 20_000 // bench.shrink)[0] for ago in range(200)]
            feed.loader.load()
            before = stored_bytes(feed.loader)
            feed.correct(firsts)
            feed.loader.load()
            written = stored_bytes(feed.loader) - before
        yield (
            f"200 updates over 200 days of 20,000 rows, {how}",
            f"{written / MIB:,.1f} MiB written",
        )


def distant(bench: Bench) -> Iterator[Row]:
    (case,) = bench.cases("LakeFarAway")
    yield (
        "20 runs of 200 records on 200 days, in a fake store 30 ms away",
        f"The slowest takes {case['slowest']:.1f} s",
    )


def lake(bench: Bench) -> str:
    cases = (under_locks, many_days, stopping, small_partitions, updates, distant)
    return table(["Load", "Result"], [row for case in cases for row in case(bench)])
