"""Trino and ClickHouse read our Delta tables, whatever has happened to them."""

import contextlib
import json
import os
import tempfile
import uuid
from pathlib import Path

import s3_test
from engines import ReaderTest
from harness import ENV, events, key
from peers.clickhouse import ClickHouse
from trino import Trino

COLUMNS = [{"name": "status", "type": "string"}, {"name": "amount", "type": "int64"}]


class ReadersTest(ReaderTest, s3_test.S3Case):
    trino = clickhouse = None
    put = s3_test.CommandTest.put

    def setUp(self):
        super().setUp()
        self.configure(source={"url": "exports", "options": {}})
        cls = type(self)
        if cls.trino is None:
            self.needs("PARTINGEST_TEST_CLICKHOUSE")
            folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
            delta = {
                "connector.name": "delta_lake",
                "hive.metastore": "file",
                "hive.metastore.catalog.dir": (folder / "metastore").as_uri(),
                "delta.register-table-procedure.enabled": "true",
                "delta.enable-non-concurrent-writes": "true",
                "hive.s3.endpoint": s3_test.ENDPOINT,
                "hive.s3.path-style-access": "true",
                "hive.s3.aws-access-key": ENV["AWS_ACCESS_KEY_ID"],
                "hive.s3.aws-secret-key": ENV["AWS_SECRET_ACCESS_KEY"],
            }
            prefix = Path(self.needs("PARTINGEST_TEST_TRINO_PREFIX"))
            cls.trino = Trino(prefix, folder, "delta-lake", {"delta": delta})
            cls.addClassCleanup(cls.trino.close)
            cls.trino.wait()
            cls.trino.query("CREATE SCHEMA delta.lake")
            cls.clickhouse = ClickHouse()
            cls.addClassCleanup(cls.clickhouse.close)
            # Its shortcut counts the rows that deletion vectors mark.
            cls.clickhouse.query("SET optimize_trivial_count_query = 0")
        self.enterContext(contextlib.chdir(self.root))  # ClickHouse reads only below it.
        self.table = self.root / "lake"

    def register(self, url=None):
        # Under a new name each time, because Trino keeps what it has read of a log.
        name, url = f"t{uuid.uuid4().hex}", url or f"file://{self.table}"
        self.trino.query(f"CALL delta.system.register_table('lake', '{name}', '{url}')")
        return f"delta.lake.{name}"

    def check(self):
        readers = {
            self.register(): self.trino.query,
            f"deltaLakeLocal('{self.table}')": lambda sql: [
                json.loads(line) for line in self.clickhouse.query(sql).splitlines()
            ],
        }
        rows = sorted(self.expected.values())
        late = [[row[0]] for row in rows if row[2] > 2 and row[3] == "2025-08-02"]
        for table, query in readers.items():
            # Trino 434 can filter on dt, but not select it, once a file has a deletion vector.
            for day in ("2025-08-01", "2025-08-02"):
                found = query(f"SELECT _id, status, amount FROM {table} WHERE dt = DATE '{day}'")
                self.assertEqual(sorted(found), [row[:3] for row in rows if row[3] == day])
            self.assertEqual(query(f"SELECT count(*) FROM {table}"), [[len(rows)]])
            pruned = f"SELECT _id FROM {table} WHERE amount > 2 AND dt = DATE '2025-08-02'"
            self.assertEqual(sorted(query(pruned)), late)

    def live_through(self, **options):
        self.configure(
            records={"time": "time", "columns": COLUMNS, "hash_key": 16 * "k"},
            sink={"url": "delta:lake", "options": options},
        )
        self.deliver(1, range(300), "sent")
        self.deliver(2, range(70_000), "sent")
        self.check()

        self.deliver(1, [7], "bounced")
        self.deliver(2, range(5, 70_000, 997), "opened")
        self.check()

        for number in range(10):
            self.deliver(2, [number, 70_000 + number], "clicked")
        self.assertTrue(list(self.table.glob("_delta_log/*.checkpoint.parquet")))
        self.check()

        self.json("erase", "--column", "_id", "--value", "2-1002")
        del self.expected["2-1002"]
        self.check()

        self.assertGreater(self.json("compact")["files_before"], 2)
        self.deliver(2, [50], "unsubscribed")
        self.assertGreater(self.json("vacuum", "--retain", "0s", "--force")["files"], 0)
        self.check()

    def test_rewritten_files(self):
        self.live_through()

    def test_deletion_vectors(self):
        self.live_through(deletion_vectors="true")
        self.assertTrue(list(self.table.rglob("deletion_vector_*.bin")))

    def test_a_trimmed_log_that_has_lost_its_last_checkpoint_file(self):
        self.configure(records={"time": "time", "columns": COLUMNS}, sink={"url": "delta:lake"})
        for number in range(12):
            self.deliver(1 + number % 2, [number], "sent")
        for version in range(10):
            (self.table / f"_delta_log/{version:020}.json").unlink()
        (self.table / "_delta_log/_last_checkpoint").unlink()
        with self.assertRaisesRegex(RuntimeError, "Metadata not found"):
            self.trino.query(f"SELECT count(*) FROM {self.register()}")
        self.json("run")
        self.assertEqual(self.trino.query(f"SELECT count(*) FROM {self.register()}"), [[12]])

    def test_trinos_optimize_drops_microseconds_which_reprocessing_restores(self):
        # Trino does not write to a local table.
        self.upload(f"/{self.bucket}")
        url = f"s3://{self.bucket}/lake"
        self.configure(
            records={"time": "time"},
            sink={"url": f"delta:{url}", "options": {"endpoint": s3_test.ENDPOINT}},
            ledger={"url": "sqlite:ledger.db"},
        )
        # Trino rounds one file's time down, and the other's up.
        for id, micros in [("a", 100), ("b", 900)]:
            name = key(4, f"{id}.json")
            self.put(name, events(id, time=f"2025-08-04T10:00:00.123{micros}Z"))
            os.utime(self.root / "exports" / name, ns=(0, 1_754_300_000 * 10**9 + micros * 1000))
            self.json("run")
        self.trino.query(f"ALTER TABLE {self.register(url)} EXECUTE optimize")
        day = ("--from", "2025-08-04", "--to", "2025-08-04")
        self.assertEqual(self.json("verify", *day, exits=1)["different"], 2)
        self.json("backfill", *day, "--reprocess")
        self.assertEqual(self.json("verify", *day)["rows_matched"], 2)
