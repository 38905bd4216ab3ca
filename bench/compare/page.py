"""Writes figures into a page of the docs, between the comments that mark their places."""

import datetime
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from compare.loaders import Cost

matplotlib.rcParams |= {"svg.fonttype": "none", "svg.hashsalt": "partingest", "font.size": 10}
matplotlib.rcParams |= {"axes.spines.top": False, "axes.spines.right": False}
OURS, THEIRS = "#1f6fb2", "#9aa0a6"


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, *rows]]
    lines.insert(1, "|---|" + "--:|" * (len(header) - 1))
    return "\n".join(lines)


def hardware() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores ({model[1] if model else 'unknown'}), {memory:.0f} GiB"


def write_section(page: Path, name: str, text: str) -> None:
    start, end = f"<!-- {name} -->\n", f"<!-- end of {name} -->"
    before, found, rest = page.read_text().partition(start)
    if not found or end not in rest:
        raise SystemExit(f"{page} has no place for {name}")
    stamp = f"Measured on {datetime.date.today()}, on {hardware()}."
    page.write_text(f"{before}{start}{text}\n\n{stamp}\n{rest[rest.index(end) :]}")


def panels(count: int, height: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(9, height), layout="constrained")
    return figure, [figure.add_subplot(1, count, 1 + index) for index in range(count)]


def save(figure: Figure, path: Path) -> None:
    figure.savefig(path, metadata={"Date": None, "Creator": None})


def history_chart(path: Path, series: Mapping[str, Mapping[int, Cost]]) -> None:
    figure, (time, memory) = panels(2, 3.8)
    for name, costs in series.items():
        time.plot(list(costs), [cost.wall for cost in costs.values()], "o-", label=name)
        memory.plot(list(costs), [cost.peak_mib for cost in costs.values()], "o-")
    for axes, title in ((time, "Seconds for a routine run"), (memory, "Peak memory, MiB")):
        axes.set(title=title, xlabel="Objects of history", xscale="log", yscale="log")
        axes.xaxis.set_major_formatter("{x:,.0f}")
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.yaxis.set_minor_formatter("")
        axes.grid(alpha=0.25)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    save(figure, path)


def bars_chart(path: Path, jobs: Mapping[str, Mapping[str, Cost]]) -> None:
    """For each job, partingest's wall time and then its peers'."""
    figure, all_axes = panels(len(jobs), 2.6)
    for axes, (job, costs) in zip(all_axes, jobs.items(), strict=True):
        walls = [cost.wall for cost in costs.values()]
        bars = axes.bar(list(costs), walls, color=[OURS, THEIRS, THEIRS])
        axes.bar_label(bars, fmt="{:.1f} s")
        axes.set(title=job, yticks=[])
        axes.margins(y=0.15)
        axes.spines.left.set_visible(False)
    save(figure, path)
