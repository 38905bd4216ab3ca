"""What it takes to check the bulk load against its files: "Verify" in docs/performance.md."""

import contextlib

from compare.exports import NOW
from compare.loaders import median
from compare.page import table
from compare.sections import Bench, cells, note

ROUNDS = 3


def verify(bench: Bench) -> str:
    export = bench.bulk()
    days = sorted(folder.name.removeprefix("dt=") for folder in export.folder.iterdir())
    figures = []
    with contextlib.closing(bench.ours(export, "SQLite")) as loader:
        load = note("The load", loader.load())
        loader.check(export.truth)
        # It exits with 0 only if the table is right.
        argv = [loader.command, "verify", "pipeline.json", "--now", NOW.isoformat()]
        argv += ["--from", days[0], "--to", days[-1]]
        for memory in ("256MiB", "32MiB"):
            loader.configure(limits={"temp_dir": ".", "memory": memory})
            cost = median([note(memory, loader.measure(argv)) for _ in range(ROUNDS)])
            figures.append([memory, *cells(cost), f"{cost.cpu / load.cpu:.2f}"])
    return table(["`limits.memory`", "Wall", "CPU", "Peak memory", "CPU beside the load"], figures)
