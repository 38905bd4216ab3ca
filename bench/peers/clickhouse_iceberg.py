"""ClickHouse into an Iceberg table, as clickhouse_loader.py loads; or the sums of such a table.

clickhouse_iceberg.py TABLE [EXPORT]
"""

import contextlib
import sys
from pathlib import Path

from peers.clickhouse import ClickHouse
from peers.clickhouse_loader import COLUMNS, SETTINGS


def main(table: Path, export: Path | None) -> None:
    with contextlib.closing(ClickHouse()) as engine:
        if export is None:
            print(engine.query(f"SELECT count(), sum(account) FROM icebergLocal('{table}')", "TSV"))
            return
        engine.query(f"SET {SETTINGS}, allow_experimental_insert_into_iceberg = 1")
        columns = COLUMNS.replace("Bool", "Int32")  # It cannot write a boolean to Iceberg.
        engine.query(f"CREATE TABLE events ({columns}) ENGINE = IcebergLocal('{table}/')")
        for day in sorted(export.iterdir()):
            engine.query(
                f"""INSERT INTO events
                SELECT * FROM file('{day}/*.gz', JSONEachRow, '{COLUMNS}') LIMIT 1 BY id"""
            )


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
