"""DuckDB into Snappy Parquet, with declared columns.

duckdb_loader.py json|csv EXPORT TABLE   one date at a time, without duplicates
duckdb_loader.py glob EXPORT TABLE       the files that it has not loaded before
duckdb_loader.py rewrite EXPORT TABLE    Parquet files, as they are
"""

import sys
import uuid
from pathlib import Path

import duckdb

COLUMNS = """columns = {id: 'VARCHAR', "at": 'TIMESTAMP', channel: 'VARCHAR', status: 'VARCHAR',
  campaign: 'VARCHAR', account: 'BIGINT', message_reference: 'VARCHAR', carrier: 'VARCHAR',
  attempt: 'BIGINT', price: 'DOUBLE', sandbox: 'BOOLEAN', device: 'JSON'},
  hive_partitioning = false"""
READERS = {
    "json": f"read_json(FILES, format = 'newline_delimited', {COLUMNS})",
    "csv": f"read_csv(FILES, header = true, auto_detect = false, escape = '\"', {COLUMNS})",
}
SETTINGS = {"autoinstall_known_extensions": False, "preserve_insertion_order": False}


def copy(database: duckdb.DuckDBPyConnection, form: str, files: list[str], table: Path) -> None:
    # Not as a parameter, which would make DuckDB spend time and memory on importing pandas.
    source = READERS[form].replace("FILES", repr(files))
    database.execute(
        f"""COPY (SELECT * FROM {source} QUALIFY row_number() OVER (PARTITION BY id) = 1)
        TO '{table / uuid.uuid4().hex}.parquet' (FORMAT parquet, COMPRESSION snappy)"""
    )


def load_new_files(export: Path, table: Path) -> None:
    with duckdb.connect("loaded.duckdb", config=dict(SETTINGS)) as database:
        database.execute("CREATE TABLE IF NOT EXISTS loaded (file VARCHAR)")
        database.execute(
            f"CREATE TEMP TABLE new AS FROM glob('{export}/*/*/*.gz') ANTI JOIN loaded USING (file)"
        )
        files = [file for (file,) in database.execute("FROM new").fetchall()]
        for first in range(0, len(files), 5000):
            copy(database, "json", files[first : first + 5000], table)
        database.execute("INSERT INTO loaded FROM new")


def main(job: str, export: Path, table: Path) -> None:
    table.mkdir(exist_ok=True)
    if job == "glob":
        load_new_files(export, table)
        return
    with duckdb.connect(config=dict(SETTINGS)) as database:
        if job == "rewrite":
            source = f"read_parquet('{export}/*/*.parquet', hive_partitioning = false)"
            database.execute(f"COPY (FROM {source}) TO '{table}/all.parquet' (COMPRESSION snappy)")
            return
        for day in sorted(export.iterdir()):
            copy(database, job, [f"{day}/*.gz"], table)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]))
