"""Tables in the embedded catalog, local and on MinIO."""

import datetime
import decimal
import json
import shutil

import s3_test
from harness import events, key
from iceberg_case import IcebergCase, at
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from racing import RANGE, race

VACUUM_ALL = ("vacuum", "--retain", "0s", "--force")


class OnAnyStore:
    def test_corrections_compaction_and_vacuum(self):
        for round in range(3):
            for day in (1, 2, 3, 4):
                self.deliver(
                    day, f"{round}.json", *(f"{day}-{round}{n}" for n in "abc"), f"{day}-twice"
                )
            self.load()
        self.deliver(1, "0.json", "1-0a", status="bounced")
        self.deliver(4, "late.json", "2-2b", status="opened", event_day=2)
        self.load()
        ids = [f"{day}-{round}{n}" for day in (1, 2, 3, 4) for round in range(3) for n in "abc"]
        ids += [f"{day}-twice" for day in (1, 2, 3, 4)]
        expected = sorted(
            (dict.fromkeys(ids, "sent") | {"1-0a": "bounced", "2-2b": "opened"}).items()
        )
        self.assertEqual(self.statuses(), expected)
        deletes = self.table().inspect.delete_files()["content"].to_pylist()
        self.assertEqual(set(deletes), {1})
        self.assertEqual(self.json("trace", "2-2b")["key"], key(4, "late.json"))

        self.assertEqual(self.json("compact")["files_after"], 4)
        self.assertEqual(len(self.table().inspect.delete_files()), 0)
        self.assertEqual(self.json("vacuum")["files"], 0)
        self.assertIn("--force", self.json("vacuum", "--retain", "0s", exits=2)["error"])
        unused = self.json("vacuum", "--retain", "0s", "--dry-run")["keys"]
        self.assertGreater(len(unused), 12)
        self.assertEqual(self.json(*VACUUM_ALL)["keys"], unused)
        self.assertEqual(self.json(*VACUUM_ALL)["files"], 0)
        self.assertEqual(self.statuses(), expected)
        self.assertTrue(self.json("verify", *RANGE)["ok"])

    def test_kills_and_racing_writers(self):
        race(self, lambda: self.sql("SELECT * FROM iceberg_tables", "lake/catalog.db"))

    def test_appending_after_pyiceberg_has_rewritten_and_expired(self):
        self.configure(sink={"mode": "append"})
        # Longer than the statistics that other engines keep.
        first, second = ("n" * 80 + f"{n}.json" for n in (1, 2))
        self.deliver(1, first, "a", "b")
        self.deliver(1, second, "c", "d")
        self.load()
        table = self.table()
        table.delete("_id = 'a'")
        table.maintenance.expire_snapshots().older_than(
            datetime.datetime.now(datetime.UTC)
        ).commit()
        self.assertEqual(len(self.table().snapshots()), 1)

        self.deliver(1, second, "d", "e", status="bounced")
        self.assertEqual(self.load()["objects_ingested"], 1)
        self.json(*VACUUM_ALL)
        self.assertEqual(self.statuses(), [("b", "sent"), ("d", "bounced"), ("e", "bounced")])


class MinioTest(OnAnyStore, IcebergCase):
    def setUp(self):
        super().setUp()
        self.options(warehouse=self.new_bucket(), endpoint=s3_test.ENDPOINT)


class LocalTest(OnAnyStore, IcebergCase):
    def test_every_type_is_native_and_bounds_prune(self):
        types = {"s": "string", "n": "int64", "x": "double", "p": "decimal(9,2)", "b": "bool"}
        self.declare(**types)
        self.deliver(2, "before.json", "earlier")
        self.load()
        self.declare(
            **types, **{"big": "decimal(38,4)", "ts": "timestamp", "d": "date", "é j": "json"}
        )
        big = "-" + "9" * 34 + ".0001"
        values = {"s": "é" * 90, "n": -5, "x": 0.5, "p": "-0.50", "b": True, "big": big}
        values |= {"ts": "2025-08-01T10:00:00.000001Z", "d": "1969-12-31", "é j": [1]}
        self.put(key(1), events("a", time=at(1), **values))
        self.put(key(3), events("z", time=at(3), s="a", n=7, x=-1, ts=at(3), d="2025-01-01"))
        self.load()
        instant = datetime.datetime(2025, 8, 1, 10, 0, 0, 1, datetime.UTC)
        full = (
            "a",
            "é" * 90,
            -5,
            0.5,
            decimal.Decimal("-0.50"),
            True,
            decimal.Decimal(big),
            instant,
        )
        full += (datetime.date(1969, 12, 31), "[1]", instant.date(), "2025-08-01")
        rows = self.rows("_id", *values, "dt", "_source_partition")
        self.assertEqual(rows[0], full)
        self.assertEqual(rows[1], ("earlier", *9 * [None], datetime.date(2025, 8, 2), "2025-08-02"))

        # The first file says nothing of the columns that came later.
        for where, files in {
            "n = -5": 1,
            "x > 0.25": 1,
            f"s = '{values['s']}'": 1,
            "dt = '2025-08-01'": 1,
            "_id < 'b'": 1,
            "_time < '2025-08-02T00:00:00+00:00'": 1,
            "d < '1970-01-01'": 2,
            f"ts = '{instant.isoformat()}'": 2,
        }.items():
            self.assertEqual(self.rows("_id", where=where), [("a",)], where)
            self.assertEqual(len(self.table().scan(where).plan_files()), files, where)

    def test_days_by_arrival_and_rows_without_a_day(self):
        self.options(partition_by="arrival")
        self.deliver(3, "a.json", "a", event_day=1)
        self.load()
        self.assertEqual([(dt.day, time.day) for dt, time in self.rows("dt", "_time")], [(3, 1)])
        self.options(partition_by="event")
        self.assertIn("partition_by", self.load(exits=2)["error"])

        shutil.rmtree(self.root / "lake")
        del self.settings["records"]["time"]
        self.configure(source={"layout": ""}, ledger={"url": "sqlite:other.db"})
        self.deliver(1, "b.json", "b", "c", "d")
        self.json("run")
        self.deliver(2, "b.json", "b", status="bounced")
        self.json("run")
        self.assertEqual(
            self.rows("_id", "status", where="dt IS NULL"),
            [("a", "sent"), ("b", "bounced"), ("c", "sent"), ("d", "sent")],
        )

    def test_migrate_erase_and_retract(self):
        self.declare(status="string", n="int64")
        self.put(key(1), events("a", "secret", "b", "c", "d", time=at(1), n=3))
        self.load()
        self.put(key(2), events("secret", "b", status="wrong", time=at(1), n=4))
        self.load()
        self.declare(status="string", n="string")
        self.assertIn("migrate", self.load(exits=2)["error"])
        self.json("migrate")
        self.assertEqual(self.rows("n"), [("3",)] * 3 + [("4",)] * 2)

        self.assertEqual(
            self.json("erase", "--column", "_id", "--value", "secret")["rows_erased"], 1
        )
        self.json(*VACUUM_ALL)
        table = self.table()
        for snapshot in table.snapshots():
            for manifest in snapshot.manifests(table.io):
                for entry in manifest.fetch_manifest_entry(table.io, discard_deleted=False):
                    self.assertNotIn(b"secret", (entry.data_file.upper_bounds or {}).values())
        stored = list((self.root / "lake").rglob("*.parquet"))
        self.assertEqual([path for path in stored if b"secret" in path.read_bytes()], [])
        self.assertEqual(len(stored), len(table.scan().plan_files()))

        self.json("retract", key(2))
        self.json("reset", "--force")
        self.load()
        self.assertEqual(self.statuses(), [(id, "sent") for id in "abcd"])

    def test_columns_go_by_field_id(self):
        self.deliver(1, "a.json", "a", "b")
        self.load()
        self.table().update_schema().rename_column("status", "old_status").commit()
        self.deliver(1, "b.json", "b", status="bounced")
        self.load()
        self.assertEqual(
            self.rows("_id", "old_status", "status"), [("a", "sent", None), ("b", None, "bounced")]
        )

    def test_a_rollback_is_noticed_and_either_way_out_works(self):
        snapshots = []
        for id in "abc":
            self.deliver(1, f"{id}.json", id)
            self.load()
            snapshots.append(self.table().current_snapshot().snapshot_id)
        self.table().manage_snapshots().rollback_to_snapshot(snapshots[0]).commit()
        self.assertIn(f"Make snapshot {snapshots[2]} the current", self.load(exits=2)["error"])
        self.assertFalse(self.json("verify", *RANGE, exits=1)["ok"])
        self.table().manage_snapshots().set_current_snapshot(snapshots[2]).commit()
        self.assertEqual(self.load()["objects_ingested"], 0)

        self.table().manage_snapshots().rollback_to_snapshot(snapshots[1]).commit()
        self.json("reset", "--force")
        self.load()
        self.assertEqual(self.statuses(), [(id, "sent") for id in "abc"])

    def test_any_name_stays_text_and_a_copied_warehouse_is_refused(self):
        name = "../it's a.table"
        self.configure(sink={"table": name})
        self.deliver(1, "a.json", "a")
        self.load()
        self.assertEqual(self.catalog().load_table(("default", name)).scan().count(), 1)
        self.assertEqual(
            {path.name for path in (self.root / "lake").iterdir()}, {"catalog.db", "default"}
        )

        shutil.copytree(self.root / "lake", self.root / "copy")
        self.configure(sink={"url": "iceberg:copy"})
        self.assertIn("outside the warehouse", self.json(*VACUUM_ALL, exits=2)["error"])

    def test_equality_deletes_and_other_formats_are_refused_by_name(self):
        for words, kind in {
            "equality deletes": {
                "content": DataFileContent.EQUALITY_DELETES,
                "file_format": FileFormat.PARQUET,
            },
            "the ORC file": {"content": DataFileContent.DATA, "file_format": FileFormat.ORC},
        }.items():
            self.setUp()
            self.deliver(1, "a.json", "a")
            self.load()
            self.deliver(1, "b.json", "a", status="bounced")
            table = self.table()
            [task] = table.scan().plan_files()
            file = DataFile.from_args(
                file_path=f"{table.location()}/data/theirs",
                partition=task.file.partition,
                record_count=1,
                file_size_in_bytes=1,
                **kind,
            )
            with table.transaction() as change, change.update_snapshot().fast_append() as append:
                append.append_data_file(file)
            self.assertIn(words, self.load(exits=2)["error"])
            self.assertEqual(len(list(self.root.rglob("*.parquet"))), 1)

    def test_wrong_settings_are_named(self):
        for sink, words in [
            ({"url": "iceberg:s3://bucket/lake"}, "sink.options.warehouse"),
            ({"url": "iceberg:"}, "sink.url"),
            ({"url": "iceberg:lake", "options": {"token": "hush"}}, "sink.options.token"),
            ({"url": "iceberg:http://127.0.0.1:1"}, "NAMESPACE.TABLE"),
            ({"url": "iceberg:http://me:hush@127.0.0.1:1", "table": "a.b"}, "no credentials"),
            (
                {
                    "url": "iceberg:http://127.0.0.1:1",
                    "table": "a.b",
                    "options": {"token": "hush\n"},
                },
                "sink.options.token",
            ),
        ]:
            self.settings["sink"] = sink
            self.configure()
            answer = json.dumps(self.load(exits=2))
            self.assertIn(words, answer)
            self.assertNotIn("hush", answer)
