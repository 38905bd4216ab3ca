"""Each function measures one section of docs/performance.md and returns its tables."""

import contextlib
import dataclasses
import functools
import json
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from compare import exports
from compare.exports import Export
from compare.loaders import (
    MEASURES,
    ClickHouse,
    ClickHouseIceberg,
    Cost,
    DuckDb,
    Loader,
    Partingest,
    PythonLoader,
    Spark,
    median,
    ratio,
    warm,
)
from compare.page import bars_chart, history_chart, table


@dataclass(frozen=True)
class Bench:
    build: Path
    data: Path
    scratch: Path
    charts: Path
    # Every size is divided by this.
    shrink: int

    def ours(self, export: Export, sink: str) -> Partingest:
        return Partingest(self.scratch, export, self.build / "partingest", sink)

    def cases(self, pattern: str) -> list[dict[str, Any]]:
        """Runs these C++ benchmarks, and ends the program with the reasons of any that fail."""
        words = [f"--benchmark_filter={pattern}", "--benchmark_format=json"]
        program = self.build / "bench" / "partingest_bench"
        done = subprocess.run([program, *words], stdout=subprocess.PIPE, check=False)
        cases: list[dict[str, Any]] = json.loads(done.stdout)["benchmarks"]
        if failed := [case for case in cases if case.get("error_occurred")]:
            raise SystemExit("\n".join(f"{c['name']}: {c['error_message']}" for c in failed))
        done.check_returncode()
        return cases

    def bulk(self) -> Export:
        return exports.bulk(self.data, 2_000_000 // self.shrink)

    def tiny(self, objects: int) -> Export:
        return exports.tiny(self.data, max(objects // self.shrink, exports.OBJECTS_AN_HOUR))


def note(what: str, cost: Cost) -> Cost:
    print(f"{what}: {' '.join(cells(cost))}", file=sys.stderr, flush=True)
    return cost


def cells(cost: Cost) -> list[str]:
    return [f"{cost.wall:.2f} s", f"{cost.cpu:.2f} s", f"{cost.peak_mib:,.0f} MiB"]


def bulk(bench: Bench) -> str:
    lines = bench.bulk()
    engines: dict[str, Callable[[Export, str], Loader]] = {
        "DuckDB": functools.partial(DuckDb, bench.scratch),
        "ClickHouse": functools.partial(ClickHouse, bench.scratch),
    }
    others: dict[str, Callable[[Export, str], Loader]] = {
        "Delta": lambda export, _: bench.ours(export, "Delta"),
        "ClickHouse": lambda export, _: ClickHouseIceberg(bench.scratch, export),
    }
    script: dict[str, Callable[[Export, str], Loader]] = {
        "Python": lambda export, _: PythonLoader(bench.scratch, export)
    }
    figures, chart = list[list[str]](), {}
    for form, export, sink, peers, rounds in (
        ("JSON", lines, "Delta", engines, 7),
        ("CSV", exports.as_csv(lines), "Delta", engines, 5),
        ("JSON", lines, "Iceberg", others, 7),
        ("JSON", lines, "SQLite", script, 1),
    ):
        job = f"{form} into {sink}"
        costs = {name: list[Cost]() for name in ("partingest", *peers)}
        for _ in range(rounds):
            costs["partingest"].append(note(job, bench.ours(export, sink).load_once()))
            for name, peer in peers.items():
                costs[name].append(note(name, peer(export, form.lower()).load_once()))
        chart[job] = {name: median(runs) for name, runs in costs.items()}
        figures += [[f"{job}: {name}", *cells(cost)] for name, cost in chart[job].items()]
        for name in peers:
            ratios = (ratio(costs["partingest"], costs[name], what) for what in MEASURES)
            figures.append([f"**Ratio to {name}**", *(f"**{each:.2f}**" for each in ratios)])
    bars_chart(bench.charts / "bulk.svg", chart)
    return table(["Job", "Wall", "CPU", "Peak memory"], figures)


def tiny(bench: Bench) -> str:
    export = bench.tiny(200_000)
    objects = export.truth.rows
    theirs = note("Python", PythonLoader(bench.scratch, export).load_once())
    figures = [["Python", f"{objects / theirs.wall:,.0f}", "", *cells(theirs)[1:], ""]]
    for name, layout in (("daily", exports.DAILY), ("hourly", exports.HOURLY)):
        laid_out = dataclasses.replace(export, layout=layout)
        with contextlib.closing(bench.ours(laid_out, "SQLite")) as loader:
            warm(export)
            cost = note(name, loader.load())
            loader.check(export.truth)
            ledger = sum(file.stat().st_size for file in loader.folder.glob("ledger.db*"))
        rates = [f"{objects / cost.wall:,.0f}", f"**{theirs.wall / cost.wall:.1f}**"]
        size = f"{ledger / objects:.0f}"
        figures.append([f"partingest, {name} partitions", *rates, *cells(cost)[1:], size])
    header = ["Objects a second", "Ratio", "CPU", "Peak memory", "Ledger bytes an object"]
    return table(["Loader", *header], figures)


def flat(export: Export) -> Export:
    return dataclasses.replace(export, layout="")


def history(bench: Bench) -> str:
    large, small = (10**4, 10**5, 10**6), (10**3, 10**4)
    # What loads each history, how many routine runs it makes, and the sizes that it is given.
    contenders: dict[str, tuple[Callable[[Export], Loader], int, tuple[int, ...]]] = {
        "partingest into SQLite": (functools.partial(bench.ours, sink="SQLite"), 21, large),
        "partingest into Delta": (functools.partial(bench.ours, sink="Delta"), 21, large),
        "partingest into Iceberg": (functools.partial(bench.ours, sink="Iceberg"), 21, large),
        "partingest, flat layout": (lambda export: bench.ours(flat(export), "SQLite"), 1, large),
        "DuckDB's glob": (lambda export: DuckDb(bench.scratch, export, "glob"), 1, large),
        "Spark streaming": (lambda export: Spark(bench.scratch, export), 1, small),
    }
    series: dict[str, dict[int, Cost]] = {}
    figures = []
    for name, (make, rounds, sizes) in contenders.items():
        loaders = [make(bench.tiny(size)) for size in sizes]
        costs = routine_runs(name, loaders, rounds)
        series[name] = {objects: median(runs) for objects, runs in costs.items()}
        first = next(iter(series[name].values()))
        for objects, cost in series[name].items():
            requests = max(run.report.get("list_requests", 0) for run in costs[objects])
            figures.append(
                [
                    name,
                    f"{objects:,}",
                    f"{requests:,}" if requests else "",
                    f"{cost.wall:.2f} s ({cost.wall / first.wall:.2f})",
                    f"{cost.peak_mib:,.0f} MiB ({cost.peak_mib / first.peak_mib:.2f})",
                ]
            )
    history_chart(bench.charts / "history.svg", series)
    return table(["Loader", "History", "List requests", "Wall", "Peak memory"], figures)


def routine_runs(name: str, loaders: list[Loader], rounds: int) -> dict[int, list[Cost]]:
    """Loads each history, then gives each in turn 100 new objects, round after round."""
    truths = [loader.export.truth for loader in loaders]
    costs: dict[int, list[Cost]] = {truth.rows: [] for truth in truths}
    for loader in loaders:
        note(f"{name}, first load", loader.load())
    for batch in range(rounds):
        for index, loader in enumerate(loaders):
            truths[index] += exports.write_hour(loader.export.folder, 0, f"new-{batch}")
            costs[loader.export.truth.rows].append(loader.load())
    for loader, truth in zip(loaders, truths, strict=True):
        with contextlib.closing(loader):
            loader.check(truth)
    return costs


def larger_loads(bench: Bench) -> dict[str, Export]:
    return {
        "Ten times the bulk load": exports.tenfold(bench.bulk()),
        "One JSON object": exports.one_object(bench.bulk()),
        "One partition of 1,000,000 objects": flat(bench.tiny(1_000_000)),
    }


def scale(bench: Bench) -> str:
    def measure(name: str, export: Export, rounds: int = 1) -> Cost:
        return median([note(name, bench.ours(export, "Delta").load_once()) for _ in range(rounds)])

    def row(name: str, cost: Cost, base: Cost) -> list[str]:
        records = cost.report["records_read"]
        growth = records / base.report["records_read"]
        times = [
            f"{1e6 * ours / records:.2f} µs ({ours / smaller / growth:.2f})"
            for ours, smaller in ((cost.wall, base.wall), (cost.cpu, base.cpu))
        ]
        return [name, f"{records:,}", *times, cells(cost)[2]]

    *of_events, of_objects = larger_loads(bench).items()
    lines, rows = bench.bulk(), exports.as_csv(bench.bulk())
    of_events.append(("One JSON object, gzip", exports.one_object(lines, "json.gz")))
    of_rows = [
        ("One CSV object", exports.one_object(rows, "csv")),
        ("One CSV object, gzip", exports.one_object(rows, "csv.gz")),
    ]
    figures = []
    for (name, export), larger in (
        (("The bulk load", lines), of_events),
        (("The bulk load as CSV", rows), of_rows),
        (("One partition of 100,000 objects", flat(bench.tiny(100_000))), [of_objects]),
    ):
        base = measure(name, export, rounds=3)
        figures.append(row(name, base, base))
        figures += [row(name, measure(name, export), base) for name, export in larger]
    return table(["Load", "Records", "Wall a record", "CPU a record", "Peak memory"], figures)


def memory(bench: Bench) -> str:
    """Time is not reported, so the sinks go side by side."""
    sinks = ("SQLite", "PostgreSQL")

    def peak(export: Export, sink: str) -> str:
        with contextlib.closing(bench.ours(export, sink)) as loader:
            cost = note(sink, loader.load())
            loader.check(export.truth)
        return cells(cost)[2]

    with ThreadPoolExecutor(len(sinks)) as pool:
        figures = [
            [name, *pool.map(functools.partial(peak, export), sinks)]
            for name, export in larger_loads(bench).items()
        ]
    return table(["Peak memory", *sinks], figures)


LATENCY_CASES = {
    "1": "Read 2,000 small objects in one partition",
    "500": "Read 2,000 small objects in 500 partitions",
    "numbered": "List 1,000,000 numbered keys",
    "hashed": "List 1,000,000 random keys",
    "timed": "List 1,000,000 keys named by time",
}


def latency(bench: Bench) -> str:
    figures = []
    for case in bench.cases("Distant"):
        requests = f"{case['list_requests']:,.0f}" if "list_requests" in case else ""
        figures.append(
            [LATENCY_CASES[case["name"].split("/")[1]], requests, f"{case['speedup']:.1f} times"]
        )
    return table(["Work", "List requests", "As fast as one request at a time"], figures)
