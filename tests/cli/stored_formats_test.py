"""Ledgers and tables as each format version stored them: they open whole, and loading carries on.

A new version adds a folder to fixtures/stored, and the earlier ones never change:

    PARTINGEST=$PWD/build/partingest PARTINGEST_STORE_AS=VERSION \\
      ./dev serve python3 -B -m unittest discover -s tests/cli -p stored_formats_test.py
"""

import os
import shutil
import unittest
from pathlib import Path

from harness import CommandTest, events, key
from postgres_server import Server

STORED = Path(__file__).parent / "fixtures/stored"
NEW_VERSION = os.environ.get("PARTINGEST_STORE_AS")
TIME = "2025-08-01T10:00:00Z"
VALUES = {
    "string": "café",
    "int64": -42,
    "double": 1.5,
    "decimal(6,2)": "12.50",
    "bool": True,
    "timestamp": TIME,
    "date": "2025-08-01",
    "json": {"a": [1]},
}
FIELDS = {f"a_{type.partition('(')[0]}": value for type, value in VALUES.items()}
COLUMNS = [{"name": name, "type": type} for name, type in zip(FIELDS, VALUES, strict=True)]


def records(*ids):
    return events(*ids, time=TIME, **FIELDS)


# The store has lost the first delivery since, so whatever is known of it was stored.
class StoredFormats:
    def setUp(self):
        super().setUp()
        (self.root / "stored").mkdir()
        self.configure(records={"time": "time", "columns": COLUMNS}, **self.places())

    def store(self, folder):
        self.put(key(1), records("a", "b") + records(None))
        os.utime(self.root / "exports" / key(1), (0, 0))  # So that any later delivery outranks it.
        self.put(key(2), b"\x1f\x8b\x08\0\0")
        self.json("run", exits=1)
        self.save(folder)

    def test_each_version_opens_and_carries_on(self):
        if NEW_VERSION:
            self.clear()
            self.store(STORED / NEW_VERSION / self.NAME)
        versions = sorted(STORED.iterdir())
        self.assertTrue(versions)
        for version in versions:
            with self.subTest(version.name):
                self.setUp()
                self.restore(version / self.NAME)
                self.check()

    def test_what_was_taken_out_stays_out(self):
        def deliver():
            self.configure(records={"hash_key": 16 * "k", "evolve": True}, **self.places())
            self.put(key(1), events("kept", "erased", time=TIME, added=1))
            self.put(key(2), events("retracted", time=TIME))

        name = f"{self.NAME}-notes"
        if NEW_VERSION:
            self.clear()
            deliver()
            self.json("run")
            self.json("erase", "--column", "_id", "--value", "erased")
            self.json("retract", key(2))
            self.save(STORED / NEW_VERSION / name)
        stored = sorted(STORED.glob(f"*/{name}"))
        self.assertTrue(stored)
        for folder in stored:
            with self.subTest(folder.parent.name):
                self.setUp()
                self.restore(folder)
                deliver()
                self.put(key(3), events("new", time=TIME, added="no number"))
                self.json("reset", "--force")
                self.assertEqual(self.json("run")["records_erased"], 1)
                self.assertEqual(len(self.rows("SELECT _id FROM deliveries")), 2)
                self.assertEqual(len(self.rows("SELECT _id FROM deliveries WHERE added > 0")), 1)

    def check(self):
        stored_format = self.ledger_format()
        first, second, *_ = self.json("status")["partitions"]
        self.assertEqual((first["state"], first["objects"]), ("complete", 1))
        self.assertEqual(second["state"], "failed")
        kept = self.json("rejects")
        self.assertEqual([(r["key"], r["row"]) for r in kept["rejects"]], [(key(1), 3)])
        self.assertEqual([failed["key"] for failed in kept["failed"]], [key(2)])

        self.assertEqual(self.json("trace", "a")["key"], key(1))
        # Only a write upgrades it, so that workers of the earlier release can go on until then.
        self.assertEqual(self.ledger_format(), stored_format)

        self.put(key(2), records("b", "c"))
        self.assertEqual(self.json("run")["objects_ingested"], 1)
        self.assertEqual(self.ledger_format(), max(int(folder.name) for folder in STORED.iterdir()))
        self.assertEqual([self.json("trace", id)["key"] for id in "abc"], [key(1), key(2), key(2)])
        changed = self.json("status", "--changed-since", str(first["revision"]))["partitions"]
        self.assertEqual([partition["partition"] for partition in changed], ["2025-08-02"])
        # The stored row of "a" has the same values as the two that were loaded now.
        rows = self.rows(f"SELECT {', '.join(FIELDS)}, _time FROM deliveries")
        self.assertEqual(rows, 3 * rows[:1])

    def ledger_format(self):
        (file,) = (self.root / "stored").glob("*.db")
        return self.sql("SELECT version FROM partingest_formats WHERE component = 'ledger'", file)[
            0
        ][0]

    def clear(self):
        """Drops what earlier tests stored outside their own folders."""

    def save(self, folder):
        shutil.copytree(self.root / "stored", folder, ignore=shutil.ignore_patterns("*-leases"))

    def restore(self, folder):
        shutil.copytree(folder, self.root / "stored", dirs_exist_ok=True)


class SqliteTest(StoredFormats, CommandTest):
    NAME = "sqlite"

    def places(self):
        return {"sink": {"url": "sqlite:stored/warehouse.db"}}

    def rows(self, query):
        return self.sql(query, "stored/warehouse.db")

    def test_an_upgrade_that_breaks_off_changes_nothing(self):
        self.restore(STORED / "1" / self.NAME)
        self.rows(
            "CREATE TRIGGER stop BEFORE INSERT ON partingest_formats"
            " BEGIN SELECT RAISE(FAIL, 'broken off'); END"
        )
        self.put(key(3), records("x"))
        self.assertIn("broken off", self.on_pipeline("run", exits=3)[1])
        (self.root / "exports" / key(3)).unlink()
        self.rows("DROP TRIGGER stop")
        self.assertEqual(self.ledger_format(), 1)
        self.check()


@unittest.skipUnless(os.environ.get("PARTINGEST_HAS_DELTA") == "1", "no Delta adapter is built")
class DeltaTest(StoredFormats, CommandTest):
    NAME = "delta"

    def places(self):
        return {"sink": {"url": "delta:stored/table"}, "ledger": {"url": "sqlite:stored/ledger.db"}}

    def rows(self, query):
        import deltalake
        import pyarrow

        table = deltalake.DeltaTable(self.root / "stored/table")
        found = deltalake.QueryBuilder().register("deliveries", table).execute(query).read_all()
        return pyarrow.table(found).to_pylist()

    def test_rows_that_were_marked_stay_deleted(self):
        def deliver(name, *ids):
            self.configure(**self.places())
            self.configure(sink={"options": {"deletion_vectors": True}})
            self.put(key(1, name), records(*ids))
            self.json("run", "--date", "2025-08-01")

        if NEW_VERSION:
            deliver("a.json", *range(20))
            deliver("b.json", 1)
            self.save(STORED / NEW_VERSION / "delta-vectors")
        stored = sorted(STORED.glob("*/delta-vectors"))
        self.assertTrue(stored)
        for folder in stored:
            self.setUp()
            self.restore(folder)
            self.assertIn(
                b'"deletionVector"', b"".join(map(Path.read_bytes, folder.rglob("*.json")))
            )
            deliver("c.json", 2, 20)
            self.json("compact")
            keys = [row["_key"] for row in self.rows("SELECT _key FROM deliveries")]
            self.assertEqual([keys.count(key(1, f"{name}.json")) for name in "abc"], [18, 1, 2])


class PostgresTest(StoredFormats, CommandTest):
    NAME = "postgres"

    @classmethod
    def setUpClass(cls):
        cls.server = Server(cls)
        cls.server.start()

    def places(self):
        return {"sink": {"url": self.server.url}}

    def rows(self, query):
        return self.server.sql(query).splitlines()

    def ledger_format(self):
        return int(self.server.sql("SELECT version FROM partingest_ledger_format"))

    def save(self, folder):
        folder.mkdir(parents=True)
        (folder / "dump.sql").write_text(self.server.run("pg_dump", "--no-owner", self.server.url))

    def clear(self):
        self.server.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")

    def restore(self, folder):
        self.clear()
        self.server.sql((folder / "dump.sql").read_text())
