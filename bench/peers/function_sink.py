"""bench/function_sink.cc in Python. With `transform`, each record also goes through a function."""

import sys
from pathlib import Path

import partingest

# isort: split
# After partingest, because here the two come from different builds of Arrow.
import pyarrow
import pyarrow.compute

rows = accounts = 0


def add(change: partingest.Change) -> None:
    global rows, accounts
    for batch in pyarrow.RecordBatchReader.from_stream(change):
        rows += batch.num_rows
        accounts += pyarrow.compute.sum(batch["account"]).as_py()


if sys.argv[1:] == ["transform"]:
    pipeline = partingest.Pipeline("pipeline.json", sink=add, transform=dict, transform_version="1")
else:
    pipeline = partingest.Pipeline("pipeline.json", sink=add)
pipeline.backfill("2025-06")
Path("sums.txt").write_text(f"{rows} {accounts}")
