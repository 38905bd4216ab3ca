"""ClickHouse into Snappy Parquet, with declared columns: one date at a time, without duplicates.

clickhouse_loader.py json|csv EXPORT TABLE
"""

import contextlib
import sys
from pathlib import Path

from peers.clickhouse import ClickHouse

COLUMNS = """id String, at DateTime64(6), channel String, status String, campaign String,
  account Int64, message_reference String, carrier String, attempt Int64, price Float64,
  sandbox Bool, device String"""
FORMATS = {"json": "JSONEachRow", "csv": "CSVWithNames"}
SETTINGS = """date_time_input_format = 'best_effort', use_hive_partitioning = 0,
  output_format_parquet_compression_method = 'snappy',
  output_format_parquet_write_bloom_filter = 0"""


def main(form: str, export: Path, table: Path) -> None:
    table.mkdir()
    with contextlib.closing(ClickHouse()) as engine:
        engine.query(f"SET {SETTINGS}")
        for number, day in enumerate(sorted(export.iterdir())):
            engine.query(
                f"""INSERT INTO FUNCTION file('{table}/{number}.parquet', Parquet)
                SELECT * FROM file('{day}/*.gz', {FORMATS[form]}, '{COLUMNS}') LIMIT 1 BY id"""
            )


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
