"""Loads an export with the installed package, twice, into a table and into a function."""

import importlib.metadata
import sqlite3
import sys
from pathlib import Path

import partingest

package = Path(partingest.__file__).parent
assert package.is_relative_to(sys.prefix) and (package / "py.typed").exists()
assert partingest.__version__ == importlib.metadata.version("partingest")

for day in ("2025-08-01", "2025-08-02"):
    Path(f"exports/dt={day}").mkdir(parents=True)
    Path(f"exports/dt={day}/a.json").write_text(f'{{"id": "{day}"}}\n{{"id": "both"}}\n')
settings = {
    "name": "events",
    "source": {"url": "exports", "layout": "dt={YYYY}-{MM}-{DD}/", "end": "2025-08-02"},
    "records": {"id": "id"},
}

pipeline = partingest.Pipeline(settings | {"sink": {"url": "sqlite:warehouse.db"}})
assert [pipeline.run().records_read for _ in range(2)] == [4, 0]
assert sqlite3.connect("warehouse.db").execute("SELECT count(*) FROM events").fetchone() == (3,)
assert pipeline.verify("2025-08-01", "2025-08-02").ok

changes = []
pipeline = partingest.Pipeline(settings, sink=changes.append)
assert [pipeline.run().commits for _ in range(2)] == [2, 0]
assert sorted(change.partition for change in changes) == ["2025-08-01", "2025-08-02"]
