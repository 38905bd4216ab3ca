"""Made-up exports, the same for every run, and the table that each must become."""

import csv
import datetime
import gzip
import io
import json
import multiprocessing
import random
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from isal import igzip

NOW = datetime.datetime(2025, 6, 30, 12, 30, tzinfo=datetime.UTC)
DAILY = "dt={YYYY}-{MM}-{DD}/"
HOURLY = "dt={YYYY}-{MM}-{DD}/hour={HH}/"
DAYS, FILES_A_DAY, OBJECTS_AN_HOUR = 10, 20, 100

COLUMNS = {
    "id": "string",
    "at": "timestamp",
    "channel": "string",
    "status": "string",
    "campaign": "string",
    "account": "int64",
    "message_reference": "string",
    "carrier": "string",
    "attempt": "int64",
    "price": "double",
    "sandbox": "bool",
    "device": "json",
}
CHANNELS = [("email", "relay-east"), ("email", "relay-west"), ("sms", "gateway"), ("push", "hub")]
STATUSES = ["sent", "delivered", "opened", "bounced"]
SYSTEMS = ["ios", "android", "web", "desktop"]


@dataclass(frozen=True)
class Truth:
    """What a table holds: its rows, and the sum of their accounts."""

    rows: int = 0
    accounts: int = 0

    def __add__(self, other: "Truth") -> "Truth":
        return Truth(self.rows + other.rows, self.accounts + other.accounts)

    def __mul__(self, times: int) -> "Truth":
        return Truth(self.rows * times, self.accounts * times)


@dataclass(frozen=True)
class Export:
    folder: Path
    layout: str
    truth: Truth


def event(dice: random.Random, day: datetime.date) -> tuple[str, int]:
    """A JSON line and its account. Every id ends in 0, which `copy_of` changes."""
    bits, hexes = dice.getrandbits(96), f"{dice.getrandbits(176):044x}"
    second, account = (bits >> 72) % 86_400, bits & 0xFFFFFF
    channel, carrier = CHANNELS[bits >> 24 & 3]
    return (
        f'{{"id":"{hexes[:8]}-{hexes[8:12]}-{hexes[12:16]}-{hexes[16:20]}-{hexes[20:31]}0",'
        f'"at":"{day}T{second // 3600:02}:{second // 60 % 60:02}:{second % 60:02}.'
        f'{(bits >> 26 & 0xFFF) % 1000:03}Z","channel":"{channel}",'
        f'"status":"{STATUSES[bits >> 38 & 3]}","campaign":"campaign-{bits >> 40 & 511}",'
        f'"account":{account},"message_reference":"m-{hexes[32:]}","carrier":"{carrier}",'
        f'"attempt":{1 + (bits >> 49 & 1)},"price":0.0{100 + (bits >> 50 & 63)},'
        f'"sandbox":{"false" if bits >> 56 & 63 else "true"},'
        f'"device":{{"system":"{SYSTEMS[bits >> 62 & 3]}","locale":"en-US",'
        f'"release":"4.{bits >> 64 & 15}.{bits >> 68 & 3}"}}}}\n'
    ), account


def copy_of(text: bytes, number: int) -> bytes:
    """The same events with other ids, for a number below 16."""
    after_id = b'","at":' if text.startswith(b"{") else b",%d-" % NOW.year
    return text.replace(b"0" + after_id, b"%x%b" % (number, after_id))


def put(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(data)


def kept(folder: Path, layout: str, make: Callable[[Path], Truth]) -> Export:
    """Makes an export unless an earlier run has left it whole."""
    note = folder.with_suffix(".truth")
    if not note.exists():
        shutil.rmtree(folder, ignore_errors=True)
        note.write_text(json.dumps(vars(make(folder))))
    return Export(folder, layout, Truth(**json.loads(note.read_text())))


def write_day(folder: Path, days_ago: int, lines: int) -> Truth:
    """One in fifty lines of a file repeats a line of the file before."""
    day, dice = NOW.date() - datetime.timedelta(days_ago), random.Random(days_ago)
    truth, earlier = Truth(), list[str]()
    for file in range(FILES_A_DAY):
        repeats = dice.sample(earlier, lines // 50) if earlier else []
        fresh = [event(dice, day) for _ in range(lines - len(repeats))]
        truth += Truth(len(fresh), sum(account for _, account in fresh))
        earlier = [line for line, _ in fresh]
        text = "".join(dice.sample(earlier + repeats, lines))
        put(folder / f"dt={day}" / f"{file:02}.json.gz", gzip.compress(text.encode(), 6))
    return truth


def bulk(data: Path, events: int) -> Export:
    def make(folder: Path) -> Truth:
        jobs = [(folder, day, events // DAYS // FILES_A_DAY) for day in range(DAYS)]
        with multiprocessing.Pool() as pool:
            return sum(pool.starmap(write_day, jobs), Truth())

    return kept(data / f"bulk-{events}", DAILY, make)


def texts(export: Export) -> Iterator[tuple[Path, bytes]]:
    for path in sorted(export.folder.glob("*/*.gz")):
        yield path.relative_to(export.folder), igzip.decompress(path.read_bytes())


def write_csv(source: Path, target: Path) -> None:
    out = io.StringIO()
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(COLUMNS)
    for line in igzip.decompress(source.read_bytes()).decode().splitlines():
        *plain, sandbox, _ = json.loads(line).values()
        writer.writerow([*plain, str(sandbox).lower(), line.partition('"device":')[2][:-1]])
    put(target, gzip.compress(out.getvalue().encode(), 6))


def as_csv(export: Export) -> Export:
    def make(folder: Path) -> Truth:
        jobs = [
            (path, folder / path.parent.name / path.name.replace("json", "csv"))
            for path in export.folder.glob("*/*.gz")
        ]
        with multiprocessing.Pool() as pool:
            pool.starmap(write_csv, jobs)
        return export.truth

    return kept(Path(f"{export.folder}-csv"), DAILY, make)


def tenfold(export: Export) -> Export:
    """Ten times as many files in the same days."""

    def make(folder: Path) -> Truth:
        for key, text in texts(export):
            for number in range(10):
                name = f"{number}-{key.name}"
                put(folder / key.parent / name, igzip.compress(copy_of(text, number), 1))
        return export.truth * 10

    return kept(Path(f"{export.folder}-tenfold"), DAILY, make)


def one_object(export: Export, form: str = "json") -> Export:
    """Copies of the events in one file. `form` is json or csv, as the export is; .gz packs it."""
    copies, is_csv = (13, True) if form.startswith("csv") else (8, False)

    def make(folder: Path) -> Truth:
        path = folder / f"dt={NOW.date()}" / f"all.{form}"
        path.parent.mkdir(parents=True)
        with igzip.open(path, "wb", 1) if form.endswith(".gz") else path.open("wb") as out:
            out.write(f"{','.join(COLUMNS)}\n".encode() if is_csv else b"")
            for _, text in texts(export):
                records = text.partition(b"\n")[2] if is_csv else text
                out.writelines(copy_of(records, number) for number in range(copies))
        return export.truth * copies

    return kept(Path(f"{export.folder}-whole-{form.replace('.', '-')}"), DAILY, make)


def write_hour(folder: Path, hours_ago: int, name: str = "old") -> Truth:
    """Objects of one event each."""
    hour, dice = NOW - datetime.timedelta(hours=hours_ago), random.Random(f"{name} {hours_ago}")
    place = folder / f"dt={hour.date()}" / f"hour={hour.hour:02}"
    place.mkdir(parents=True, exist_ok=True)
    truth = Truth()
    for file in range(OBJECTS_AN_HOUR):
        line, account = event(dice, hour.date())
        (place / f"{name}-{file:03}.json.gz").write_bytes(igzip.compress(line.encode(), 0))
        truth += Truth(1, account)
    return truth


def tiny(data: Path, objects: int) -> Export:
    """Hours that are over. The present one is left empty for `write_hour`."""

    def make(folder: Path) -> Truth:
        jobs = [(folder, 1 + hour) for hour in range(objects // OBJECTS_AN_HOUR)]
        with multiprocessing.Pool() as pool:
            return sum(pool.starmap(write_hour, jobs), Truth())

    export = kept(data / f"tiny-{objects}", HOURLY, make)
    shutil.rmtree(export.folder / f"dt={NOW.date()}" / f"hour={NOW.hour:02}", ignore_errors=True)
    return export
