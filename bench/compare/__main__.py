"""Measures partingest beside its peers, and rewrites the figures in the docs."""

import argparse
import tempfile
from pathlib import Path

from compare import audit, columnar, database, discovery, functions, lake, sections, shaping
from compare.page import write_section

DOCS = Path(__file__).resolve().parents[2] / "docs"
SECTIONS = {
    "history": (sections.history, "performance.md"),
    "discovery": (discovery.discovery, "performance.md"),
    "bulk": (sections.bulk, "performance.md"),
    "lake": (lake.lake, "performance.md"),
    "parquet": (columnar.parquet, "performance.md"),
    "hungry": (columnar.hungry, "performance.md"),
    "shaping": (shaping.shaping, "performance.md"),
    "tiny": (sections.tiny, "performance.md"),
    "scale": (sections.scale, "performance.md"),
    "memory": (sections.memory, "performance.md"),
    "latency": (sections.latency, "performance.md"),
    "verify": (audit.verify, "performance.md"),
    "postgresql": (database.postgresql, "databases.md"),
    "python": (functions.python, "python.md"),
    "workers": (database.workers, "scaling.md"),
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="SECTION", help=f"{', '.join(SECTIONS)}")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--data", type=Path, help="where exports are kept (default: in the build)")
    parser.add_argument(
        "--shrink", type=int, default=1, metavar="N", help="try it on 1/N of the data; only prints"
    )
    args = parser.parse_args()
    if unknown := set(args.names) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()}; there are {', '.join(SECTIONS)}")
    data = (args.data or args.build / "bench-data").resolve()
    data.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=data) as scratch:
        charts = DOCS if args.shrink == 1 else data
        bench = sections.Bench(args.build, data, Path(scratch), charts, args.shrink)
        for name in args.names or SECTIONS:
            measure, page = SECTIONS[name]
            text = measure(bench)
            print(text, end="\n\n", flush=True)
            if args.shrink == 1:
                write_section(DOCS / page, name, text)


if __name__ == "__main__":
    main()
