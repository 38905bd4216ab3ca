"""Parquet files, and files that are hard on memory: two sections of docs/performance.md."""

import subprocess
from pathlib import Path

import duckdb

from compare import exports
from compare.exports import DAILY, NOW, Export, Truth
from compare.loaders import Cost, DuckDb, Partingest, median, ratio
from compare.page import table
from compare.sections import Bench, cells, note

ROUNDS = 5
# A type, and SQL that makes a value of it from a random number.
KINDS = [
    ("string", "md5({0}::VARCHAR)"),
    ("int64", "({0} % 1000000)::BIGINT"),
    ("string", "'campaign-' || {0} % 512"),
    ("double", "({0} % 10000 / 100)::DOUBLE"),
    ("string", "['email', 'sms', 'push'][({0} % 3 + 1)::INT]"),
    ("bool", "{0} % 64 = 0"),
]
TEXT = [("string", "md5({0}::VARCHAR) || md5(({0} // 2)::VARCHAR)")]


class ParquetFile:
    """One file as DuckDB writes it: an account, a time, and then columns of `kinds` in turn."""

    def __init__(self, bench: Bench, rows: int, columns: int, kinds: list[tuple[str, str]]) -> None:
        self.bench, rows = bench, rows // bench.shrink
        midnight = int(NOW.replace(hour=0, minute=0).timestamp()) * 10**6
        sql = {
            "account": KINDS[1],
            "at": ("timestamp", f"make_timestamp({midnight} + ({{0}} % 86400000000)::BIGINT)"),
        } | {f"c{place}": kinds[place % len(kinds)] for place in range(columns - 2)}
        self.columns = [{"name": name, "type": kind} for name, (kind, _) in sql.items()]
        values = ", ".join(
            f'{value.format(f"hash(range * {columns} + {place})")} AS "{name}"'
            for place, (name, (_, value)) in enumerate(sql.items())
        )

        def make(folder: Path) -> Truth:
            path = folder / f"dt={NOW.date()}" / "all.parquet"
            path.parent.mkdir(parents=True)
            duckdb.execute(f"COPY (SELECT {values} FROM range({rows})) TO '{path}'")
            return Truth(
                *duckdb.execute(f"SELECT count(*), sum(account) FROM '{path}'").fetchall()[0]
            )

        self.export = exports.kept(bench.data / f"parquet-{rows}-{columns}", DAILY, make)

    def ours(self) -> Partingest:
        loader = self.bench.ours(self.export, "Delta")
        loader.configure(records={"time": "at", "columns": self.columns})
        return loader


def parquet(bench: Bench) -> str:
    figures = []
    for rows, columns in ((2_000_000, 14), (28_000, 1000)):
        file = ParquetFile(bench, rows, columns, KINDS)
        ours, theirs = list[Cost](), list[Cost]()
        for _ in range(ROUNDS):
            ours.append(note(f"{columns} columns", file.ours().load_once()))
            theirs.append(note("DuckDB", DuckDb(bench.scratch, file.export, "rewrite").load_once()))
        wall, cpu, peak = cells(median(ours))
        figures.append(
            [
                f"{rows:,} rows of {columns:,} columns",
                f"{wall} ({ratio(ours, theirs, 'wall'):.2f})",
                f"{cpu} ({ratio(ours, theirs, 'cpu'):.2f})",
                peak,
            ]
        )
    return table(["File", "Wall", "CPU", "Peak memory"], figures)


def long_windows(bench: Bench, bits: int) -> Export:
    """A file for each day of the bulk load."""

    def make(folder: Path) -> Truth:
        for day in bench.bulk().folder.iterdir():
            text = subprocess.check_output(["gzip", "-dc", *day.iterdir()])
            packed = subprocess.check_output(["zstd", "-1", f"--long={bits}"], input=text)
            exports.put(folder / day.name / "all.json.zst", packed)
        return bench.bulk().truth

    return exports.kept(Path(f"{bench.bulk().folder}-zstd-{bits}"), DAILY, make)


def hungry(bench: Bench) -> str:
    loaders = {
        "Parquet by DuckDB, 500,000 rows of 60 text columns": ParquetFile(
            bench, 500_000, 62, TEXT
        ).ours(),
        "The bulk load in ten files, `zstd --long=27`": bench.ours(
            long_windows(bench, 27), "Delta"
        ),
        "The same, `zstd --long=31`": bench.ours(long_windows(bench, 31), "Delta"),
    }
    figures = []
    for name, loader in loaders.items():
        loader.configure(limits={"temp_dir": ".", "threads": 8})
        figures.append([name, cells(note(name, loader.load_once()))[2]])
    return table(["With `limits.threads` at 8", "Peak memory"], figures)
