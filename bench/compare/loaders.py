"""The command and its peers, each as something that loads an export and can be checked."""

import contextlib
import json
import os
import shutil
import sqlite3
import statistics
import subprocess
import sys
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

import deltalake
import pyarrow.compute
import pyarrow.dataset

from compare.exports import COLUMNS, NOW, Export, Truth

PEERS = Path(__file__).resolve().parent.parent / "peers"
POSTGRES = "${PARTINGEST_TEST_POSTGRES_URL}"
CLICKHOUSE_ICEBERG = [sys.executable, "-B", "-m", "peers.clickhouse_iceberg"]
SUMS = "SELECT count(*), sum(account) FROM"


@dataclass(frozen=True)
class Cost:
    wall: float
    cpu: float
    peak_mib: float
    report: dict[str, int] = field(default_factory=dict)


MEASURES = ("wall", "cpu", "peak_mib")


def median(costs: Sequence[Cost]) -> Cost:
    return Cost(
        statistics.median(cost.wall for cost in costs),
        statistics.median(cost.cpu for cost in costs),
        statistics.median(cost.peak_mib for cost in costs),
        costs[-1].report,
    )


def ratio(ours: Sequence[Cost], theirs: Sequence[Cost], what: str) -> float:
    """The median over pairs of runs."""
    pairs = zip(ours, theirs, strict=True)
    return float(statistics.median(getattr(a, what) / getattr(b, what) for a, b in pairs))


def sum_up_sqlite(path: Path, table: str) -> Truth:
    with contextlib.closing(sqlite3.connect(path)) as database:
        return Truth(*database.execute(f"{SUMS} {table}").fetchone())


def sum_up_iceberg(table: Path) -> Truth:
    sums = subprocess.check_output([*CLICKHOUSE_ICEBERG, table], cwd=table, text=True)
    return Truth(*map(int, sums.split()))


def psql(statement: str) -> str:
    url = os.environ["PARTINGEST_TEST_POSTGRES_URL"]
    return subprocess.check_output(["psql", "-XAtq", url, "-c", statement], text=True)


def warm(export: Export) -> None:
    """Brings the files into the page cache."""
    find = ["find", str(export.folder), "-type", "f", "-exec", "cat", "{}", "+"]
    subprocess.run(find, stdout=subprocess.DEVNULL, check=True)


class Loader(ABC):
    """It keeps its table, and what it knows, in a folder of its own until it is closed."""

    def __init__(self, scratch: Path, export: Export) -> None:
        self.export = export
        self.folder = scratch / uuid.uuid4().hex
        self.folder.mkdir(parents=True)

    @abstractmethod
    def argv(self) -> list[str | Path]: ...

    @abstractmethod
    def table(self) -> Truth: ...

    def close(self) -> None:
        shutil.rmtree(self.folder)

    def load(self) -> Cost:
        return self.measure(self.argv())

    def measure(self, argv: Sequence[object]) -> Cost:
        # A child of this large process would be charged with its memory; GNU time is small.
        timed = ["time", "--format=%U %S %M", *map(str, argv)]
        start = time.monotonic()
        done = subprocess.run(timed, capture_output=True, text=True, cwd=self.folder)
        wall = time.monotonic() - start
        if done.returncode != 0:
            raise SystemExit(f"{argv} failed:\n{done.stderr[-3000:]}")
        user, system, peak = map(float, done.stderr.split()[-3:])
        report = json.loads(done.stdout) if done.stdout.startswith("{") else {}
        return Cost(wall, user + system, peak / 1024, report)

    def check(self, expected: Truth) -> None:
        if (found := self.table()) != expected:
            raise SystemExit(f"{self.argv()} gave {found}, not {expected}")

    def load_once(self) -> Cost:
        with contextlib.closing(self):
            warm(self.export)
            cost = self.load()
            self.check(self.export.truth)
        return cost


class Partingest(Loader):
    """With default settings. `sink` is SQLite, Delta, Iceberg or PostgreSQL."""

    def __init__(self, scratch: Path, export: Export, command: Path, sink: str) -> None:
        super().__init__(scratch, export)
        self.command, self.sink = command, sink
        self.name = f"events_{self.folder.name}"
        urls = {"SQLite": "sqlite:table.db", "Delta": "delta:table", "Iceberg": "iceberg:table"}
        self.settings: dict[str, object] = {
            "name": self.name,
            "source": {"url": str(export.folder), "layout": export.layout},
            "records": {
                "id": "id",
                "time": "at",
                "columns": [{"name": name, "type": kind} for name, kind in COLUMNS.items()],
            },
            "sink": {"url": urls.get(sink, POSTGRES)},
            "ledger": {"url": "sqlite:ledger.db"},
            "limits": {"temp_dir": "."},
        }
        self.configure()

    def configure(self, **sections: object) -> None:
        self.settings |= sections
        (self.folder / "pipeline.json").write_text(json.dumps(self.settings))

    def argv(self) -> list[str | Path]:
        return [self.command, "run", "pipeline.json", "--json", "--now", NOW.isoformat()]

    def delta(self) -> deltalake.DeltaTable:
        return deltalake.DeltaTable(self.folder / "table")

    def table(self) -> Truth:
        if self.sink == "SQLite":
            return sum_up_sqlite(self.folder / "table.db", self.name)
        if self.sink == "Iceberg":
            return sum_up_iceberg(self.folder / "table/default" / self.name)
        if self.sink == "Delta":
            sums = deltalake.QueryBuilder().register("t", self.delta()).execute(f"{SUMS} t")
            return Truth(*pyarrow.table(sums.read_all()).to_pylist()[0].values())
        return Truth(*map(int, psql(f"{SUMS} {self.name}").split("|")))

    def close(self) -> None:
        if self.sink == "PostgreSQL":
            psql(f"DROP TABLE IF EXISTS {self.name}")
        super().close()


class PythonLoader(Loader):
    def argv(self) -> list[str | Path]:
        return [sys.executable, PEERS / "sqlite_loader.py", self.export.folder, "table.db"]

    def table(self) -> Truth:
        return sum_up_sqlite(self.folder / "table.db", "events")


class ParquetPeer(Loader):
    def table(self) -> Truth:
        accounts = pyarrow.dataset.dataset(self.folder / "table").to_table(["account"])["account"]
        return Truth(len(accounts), pyarrow.compute.sum(accounts).as_py())


class DuckDb(ParquetPeer):
    """`job` is json, csv, glob or rewrite."""

    def __init__(self, scratch: Path, export: Export, job: str) -> None:
        super().__init__(scratch, export)
        self.job = job

    def argv(self) -> list[str | Path]:
        return [sys.executable, PEERS / "duckdb_loader.py", self.job, self.export.folder, "table"]


class ClickHouse(DuckDb):
    """`job` is json or csv."""

    def argv(self) -> list[str | Path]:
        script = ["-B", "-m", "peers.clickhouse_loader"]
        return [sys.executable, *script, self.job, self.export.folder, "table"]


class ClickHouseIceberg(Loader):
    def argv(self) -> list[str | Path]:
        return [*CLICKHOUSE_ICEBERG, self.folder / "table", self.export.folder]

    def table(self) -> Truth:
        return sum_up_iceberg(self.folder / "table")


class Spark(ParquetPeer):
    def argv(self) -> list[str | Path]:
        return ["spark-submit", PEERS / "spark_loader.py", self.export.folder, "table"]
