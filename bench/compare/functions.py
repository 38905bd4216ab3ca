"""The bulk load into a function in Python and in C++: "Speed" in docs/python.md."""

import sys
from pathlib import Path

from compare.exports import Truth
from compare.loaders import PEERS, Cost, Partingest, median, ratio
from compare.page import table
from compare.sections import Bench, cells, note

ROUNDS = 5
CXX, PYTHON = "A sink in C++", "The same sink in Python"
LEAST_SPEED = 0.5


class FunctionSink(Partingest):
    def __init__(self, bench: Bench, program: list[str | Path], sums: set[Truth]) -> None:
        super().__init__(bench.scratch, bench.bulk(), bench.build / "partingest", "function")
        self.program, self.sums = program, sums
        self.configure(sink={"url": "python:"})

    def argv(self) -> list[str | Path]:
        return self.program

    def table(self) -> Truth:
        return Truth(*map(int, (self.folder / "sums.txt").read_text().split()))

    def check(self, expected: Truth) -> None:
        """A function gets the duplicates too, so the programs are checked against each other."""
        self.sums.add(found := self.table())
        if len(self.sums) > 1 or found.rows < expected.rows:
            raise SystemExit(f"the sums are {self.sums}, for a table of {expected}")


def python(bench: Bench) -> str:
    script: list[str | Path] = [sys.executable, PEERS / "function_sink.py"]
    programs: dict[str, list[str | Path]] = {
        CXX: [bench.build / "bench/partingest_function_sink"],
        PYTHON: script,
        "With a Python transform too": [*script, "transform"],
    }
    costs = {case: list[Cost]() for case in programs}
    sums: set[Truth] = set()
    for case in [*programs] * ROUNDS:
        costs[case].append(note(case, FunctionSink(bench, programs[case], sums).load_once()))
    speeds = {case: ratio(costs[CXX], runs, "wall") for case, runs in costs.items()}
    # On less data, starting Python is most of the time.
    if bench.shrink == 1 and speeds[PYTHON] < LEAST_SPEED:
        raise SystemExit(f"the Python sink has {speeds[PYTHON]:.2f} of the speed of the C++ one")
    figures = [[case, *cells(median(runs)), f"{speeds[case]:.2f}"] for case, runs in costs.items()]
    return table(["Load", "Wall", "CPU", "Peak memory", "Speed beside C++"], figures)
