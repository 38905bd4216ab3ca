"""What finding objects costs: the section "Discovery" of docs/performance.md."""

import contextlib
import datetime
import json
import time
from collections.abc import Iterable
from typing import Any

from compare.exports import NOW, Export, Truth
from compare.loaders import Partingest
from compare.page import table
from compare.sections import Bench, note

FEEDS = {
    "OfLateFiles/days:365/seeks:1": "Hourly folders and runs, a year of history",
    "OfLateFiles/days:1825/seeks:1": "The same, five years",
    "OfLateFiles/days:365/seeks:0": "A year, in a store that cannot seek",
    "AtNight/hourly:0": "Daily folders, nightly runs, a year",
    "AtNight/hourly:1": "Hourly folders, nightly runs, a year",
}
RECORD = json.dumps({"event_id": "e", "event_time": NOW.isoformat(), "account": 1})


def counted(bench: Bench) -> dict[str, dict[str, Any]]:
    """The cases of discovery_bench.cc, each of which fails if it breaks a promise."""
    cases = "Discovery" if bench.shrink == 1 else "Discovery(OnMinio|InAFirstLoad/hourly:1/)"
    return {
        case["name"].removeprefix("Discovery").partition("/iterations")[0]: case
        for case in bench.cases(cases)
    }


def loader_of(bench: Bench, name: str, layout: str, keys: Iterable[str]) -> Partingest:
    folder = bench.scratch / name
    for key in keys:
        (folder / key).parent.mkdir(parents=True, exist_ok=True)
        (folder / key).write_text(RECORD)
    time.sleep(3)  # A folder that has only just changed is read again for each listing.
    return bench.ours(Export(folder, layout, Truth()), "SQLite")


def far_folder(bench: Bench) -> str:
    keys = ["0001/01/01/00/a.json", f"{NOW:%Y/%m/%d/%H}/a.json"]
    with contextlib.closing(loader_of(bench, "far", "{YYYY}/{MM}/{DD}/{HH}/", keys)) as loader:
        run = note("a far folder", loader.load())
        status = loader.measure([bench.build / "partingest", "status", "pipeline.json"])
    return (
        f"{run.report['objects_ingested']} of 2 files load in {run.report['list_requests']}"
        f" requests and {run.peak_mib:.0f} MiB; `status` takes {status.peak_mib:.0f} MiB"
    )


def one_folder(bench: Bench) -> str:
    costs = []
    for files in (10_000 // bench.shrink, 100_000 // bench.shrink):
        days = (NOW - datetime.timedelta(days=file // 100) for file in range(files))
        keys = (f"{day:%Y-%m-%d}_{file}.json" for file, day in enumerate(days))
        with contextlib.closing(loader_of(bench, str(files), "{YYYY}-{MM}-{DD}_", keys)) as loader:
            costs.append(note(f"{files} names", loader.load()))
            if costs[-1].report["objects_ingested"] != files:
                raise SystemExit(f"{files} files were not all loaded")
    return f"A first load takes {costs[1].cpu / costs[0].cpu:.1f} times the CPU of a tenth as many"


def discovery(bench: Bench) -> str:
    cases = counted(bench)
    feeds = [
        [
            name + (f", `sweep` {case['sweep']:.0f} as warned" if case.get("sweep", 8) > 8 else ""),
            f"{case['counted']:.1f}",
            f"{case['predicted']:.1f}",
            f"{case['worst_share']:.2f}",
            f"{case['worst_to_predicted']:.2f}",
        ]
        for key, name in FEEDS.items()
        if (case := cases.get(key))
    ]
    others = []
    for key, case in cases.items():
        size = key.partition(":")[2].partition("/")[0]
        if key.startswith("OfAccounts"):
            what = f"An idle run over {size} accounts of 15 regions, hourly"
            others.append([what, f"{case['per_region']:.2f} requests a region"])
        elif key.startswith("InAFirstLoad"):
            found = f"{case['requests']:,.0f} requests; a flat listing takes {case['flat']:,.0f}"
            others.append([f"A first load of 8,760 hours, {size} objects in each", found])
        elif key.startswith("OnMinio"):
            what = "15 regions for a week" if size == "1" else "20 objects an hour for three weeks"
            found = (
                f"{case['counted']:.1f} requests a run, and {case['predicted']:.1f} on the fake;"
                f" a file five days late came in run {case['runs_waited']:.0f}"
            )
            others.append([f"MinIO, {what}", found])
    others.append(["Local files, with a folder dated 0001-01-01", far_folder(bench)])
    others.append(["One local folder with dates in 100,000 names", one_folder(bench)])
    header = ["Feed", "Requests a run", "Predicted", "Worst wait / lateness", "Wait / predicted"]
    return table(header, feeds) + "\n\n" + table(["Case", "Result"], others)
