"""Delta tables, local and on MinIO, as the `deltalake` package reads and changes them."""

import datetime
import decimal
import json
import os
import random
import unittest
import uuid

import s3_test
from harness import ENV, CommandTest, events, key
from racing import RANGE, race

BUILT = os.environ.get("PARTINGEST_HAS_DELTA") == "1"
if BUILT:
    # The package's own S3 client must keep off metadata addresses too.
    os.environ.update({name: value for name, value in ENV.items() if name.startswith("AWS_")})
    import deltalake
    import pyarrow
    import pyarrow.compute
    import pyarrow.parquet


def at(day):
    return f"2025-08-{day:02}T10:00:00Z"


@unittest.skipUnless(BUILT, "the Delta adapter is not built")
class DeltaCase(CommandTest):
    def setUp(self):
        super().setUp()
        self.uri, self.storage = str(self.root / "lake/events"), None
        self.configure(records={"time": "time"}, sink={"url": "delta:lake/events"})

    def table(self):
        return deltalake.DeltaTable(self.uri, storage_options=self.storage)

    def query(self, sql):
        rows = deltalake.QueryBuilder().register("t", self.table()).execute(sql).read_all()
        return [tuple(row.values()) for row in pyarrow.table(rows).to_pylist()]

    def statuses(self):
        return self.query("SELECT _id, status FROM t ORDER BY 1, 2")

    def deliver(self, day, name, *ids, status="sent", event_day=None):
        self.put(key(day, name), events(*ids, status=status, time=at(event_day or day)))

    def load(self):
        return self.json("backfill", *RANGE)


class OnAnyStore:
    def test_corrections_a_checkpoint_compaction_and_vacuum(self):
        for round in range(3):
            for day in (1, 2, 3, 4):
                self.deliver(day, f"{round}.json", f"{day}-{round}", f"{day}-twice")
            self.load()
        self.deliver(1, "0.json", "1-0", status="bounced")
        self.deliver(4, "late.json", "2-1", status="opened", event_day=2)
        self.load()
        expected = {f"{day}-{n}": "sent" for day in (1, 2, 3, 4) for n in (0, 1, 2, "twice")}
        expected = sorted((expected | {"1-0": "bounced", "2-1": "opened"}).items())
        self.assertEqual(self.statuses(), expected)

        status = self.json("status")["partitions"]
        compacted = self.json("compact")
        self.assertGreater(compacted["files_before"], 4)
        self.assertEqual(compacted["files_after"], 4)
        self.assertLess(compacted["bytes_after"], compacted["bytes_before"])
        self.assertEqual(self.json("status")["partitions"], status)

        self.assertEqual(self.json("vacuum")["files"], 0)
        self.assertIn("--force", self.json("vacuum", "--retain", "0s", exits=2)["error"])
        unused = self.json("vacuum", "--retain", "0s", "--dry-run")["keys"]
        self.assertGreaterEqual(len(unused), compacted["files_before"])
        self.assertEqual(self.json("vacuum", "--retain", "0s", "--force")["keys"], unused)
        self.assertEqual(self.json("vacuum", "--retain", "0s", "--force")["files"], 0)
        self.assertEqual(self.statuses(), expected)
        self.assertTrue(self.json("verify", *RANGE)["ok"])

    def test_kills_and_racing_writers(self):
        race(self, lambda: self.table().version())

    def test_appending_after_another_engine_has_optimised_and_checkpointed(self):
        self.configure(sink={"mode": "append"})
        # Longer than the statistics that other engines keep.
        first, second = ("n" * 80 + f"{n}.json" for n in (1, 2))
        self.deliver(1, first, "a", "b")
        self.load()
        self.deliver(2, first, "c", event_day=1)
        self.load()
        self.deliver(1, second, "d")
        self.load()
        table = self.table()
        mark = table.transaction_version("partingest/deliveries/2025-08-02")
        self.assertGreater(mark, 0)
        self.assertEqual(table.optimize.compact()["numFilesRemoved"], 3)
        table.vacuum(retention_hours=0, enforce_retention_duration=False, dry_run=False)
        table.alter.set_table_properties({"delta.logRetentionDuration": "interval 0 seconds"})
        table.create_checkpoint()
        table.cleanup_metadata()

        self.deliver(1, second, "d", "e", status="bounced")
        self.deliver(3, first, "f")
        self.assertEqual(self.load()["objects_ingested"], 2)
        expected = [(id, "bounced" if id in "de" else "sent") for id in "abcdef"]
        self.assertEqual(self.statuses(), expected)
        self.assertEqual(self.table().transaction_version("partingest/deliveries/2025-08-02"), mark)
        self.assertTrue(self.json("verify", *RANGE)["ok"])


class LocalDeltaTest(OnAnyStore, DeltaCase):
    def declare(self, **types):
        columns = [{"name": name, "type": type} for name, type in types.items()]
        self.configure(records={"columns": columns})

    def test_every_type_reads_back_and_survives_sparks_encodings(self):
        types = {"s": "string", "n": "int64", "x": "double", "p": "decimal(9,2)", "b": "bool"}
        self.declare(**types)
        self.load()
        self.declare(**types, big="decimal(38,4)", ts="timestamp", d="date", j="json")
        big = "-" + "9" * 34 + ".0001"
        values = {"s": "é", "n": -5, "x": 0.5, "p": "-0.50", "big": big, "b": True}
        values |= {"ts": "2025-08-01T10:00:00.000001Z", "d": "1969-12-31", "j": {"k": [1]}}
        self.put(key(1), events("a", time=at(1), **values) + events("null", "x", time=at(1)))
        self.load()
        instant = datetime.datetime(2025, 8, 1, 10, 0, 0, 1, datetime.UTC)
        full = ("é", -5, 0.5, decimal.Decimal("-0.50"), decimal.Decimal(big), True, instant)
        full += (datetime.date(1969, 12, 31), '{"k": [1]}', datetime.date(2025, 8, 1))
        select = "SELECT s, n, x, p, big, b, ts, d, j, dt FROM t WHERE _id != 'x' ORDER BY _id"
        expected = self.query(select)
        self.assertEqual(json.loads(expected[0][8]), {"k": [1]})
        self.assertEqual(expected[0][:8] + expected[0][9:], full[:8] + full[9:])
        self.assertEqual(expected[1], (None,) * 9 + full[9:])
        # Statistics must not hide the row.
        for test in ("ts > '2025-08-01T10:00:00Z'", "n = -5", "x = 0.5", "s = 'é'", "p < 0", "b"):
            self.assertEqual(self.query(f"SELECT _id FROM t WHERE {test}"), [("a",)], test)

        [path] = self.table().file_uris()
        pyarrow.parquet.write_table(
            pyarrow.parquet.ParquetFile(path).read(),
            path,
            compression="zstd",
            use_deprecated_int96_timestamps=True,
            store_decimal_as_integer=True,
        )
        self.put(key(2), events("x", time=at(1)))
        self.load()
        self.assertNotIn(path, self.table().file_uris())
        self.assertEqual(self.query(select), expected)
        self.assertTrue(self.json("verify", *RANGE)["ok"])

    def filtered(self, filters):
        rows = self.table().to_pyarrow_table(columns=["_id"], filters=filters)
        return sorted(rows["_id"].to_pylist())

    def test_statistics_hide_no_row_from_a_filter(self):
        types = {"s": "string", "x": "double", "p": "decimal(9,2)", "b": "bool", "j": "json"}
        types |= {"d": "date", "é-x": "int64"} | {f"n{n}": "int64" for n in range(27)}
        self.declare(**types)
        self.configure(sink={"mode": "append", "options": {"compact_after": "0"}})
        usual = {"time": at(1), "s": "m", "x": 0.5, "p": "1.50", "b": True, "j": [1]}
        usual |= {"d": "2025-01-01", "é-x": 1, "n0": 1, "n26": 1}
        # Each goes in a file of its own, beside a usual row. The last three cannot be bounded.
        odd = [{"s": "a" * 65}, {"s": "z" + "é" * 40}, {"s": "z" * 60 + "ÿ" * 2000}]
        odd += [{"id": "z" * 1000}, {"s": "ÿ" * 40}, {"x": "NaN"}]
        odd += [{"time": "9999-12-31T23:59:59.999999Z"}]
        for n, changes in enumerate(odd):
            records = (usual | {"id": f"usual{n}"}, usual | {"id": f"odd{n}"} | changes)
            self.put(key(1, f"{n}.json"), "".join(json.dumps(r) + "\n" for r in records).encode())
            self.load()
        files = pyarrow.table(self.table().get_add_actions(flatten=True))
        self.assertEqual(files["max.s"].null_count, 3)

        dataset = self.table().to_pyarrow_dataset()
        table = dataset.to_table()
        self.assertEqual(len(table), 2 * len(odd))
        for name in (usual.keys() - {"time"}) | {n for n in table.column_names if n[0] == "_"}:
            values = [v for v in table[name].unique().drop_null().to_pylist() if v == v]
            for value in {min(values), max(values)} if values else ():
                test = pyarrow.compute.field(name) == pyarrow.scalar(value, table[name].type)
                expected = sorted(table.filter(test)["_id"].to_pylist())
                # As `filters=` does, without reading the log each time.
                found = dataset.to_table(columns=["_id"], filter=test)["_id"].to_pylist()
                self.assertEqual(sorted(found), expected, name)
        for n in range(3):
            self.assertEqual(self.filtered([("s", "=", odd[n]["s"])]), [f"odd{n}"])

        # Our own pruning finds rows in the files with cut bounds, and in those with none.
        for n in range(len(odd)):
            self.put(key(1, f"{n}.json"), events(f"new{n}", time=at(1)))
        self.load()
        self.assertEqual(self.filtered(None), [f"new{n}" for n in range(len(odd))])

    def test_filters_on_added_columns(self):
        self.deliver(1, "a.json", "old")
        self.load()
        self.declare(status="string", n="int64", p="decimal(9,2)")
        self.put(key(2), events("new", time=at(2), n=1, p="1.50"))
        self.load()
        for name, value in (("n", 1), ("p", decimal.Decimal("1.50"))):
            self.assertEqual(self.filtered([(name, "=", value)]), ["new"], name)
            self.assertEqual(self.filtered(pyarrow.compute.field(name).is_null()), ["old"], name)

    def test_another_engine_checkpoints_after_ours_where_dt_is_null(self):
        del self.settings["records"]["time"]
        self.configure(source={"layout": ""})
        for n in range(12):
            self.put(f"{n}.json", events(n, "again"))
            self.json("run")
        self.assertTrue(
            (self.root / f"lake/events/_delta_log/{10:020}.checkpoint.parquet").exists()
        )
        self.table().create_checkpoint()
        self.put("last.json", events("again"))
        self.json("run")
        self.assertEqual(self.query("SELECT count(_id), count(dt) FROM t"), [(13, 0)])

    def test_columns_that_repeat_the_id_and_time_survive_a_rewrite(self):
        self.declare(id="string", time="timestamp")
        self.deliver(1, "a.json", "a", "b")
        self.load()
        self.deliver(1, "b.json", "b", "c")
        self.load()
        rows = self.query("SELECT id FROM t WHERE id = _id AND time = _time ORDER BY 1")
        self.assertEqual(rows, [("a",), ("b",), ("c",)])

    def test_columns_that_repeat_the_id_and_time_survive_grouping_by_day(self):
        self.declare(id="string", time="timestamp")
        for name in "ab":
            rows = (events(f"{name}{n}", time=at(1 + n % 20)) for n in range(3000))
            self.put(key(1, f"{name}.json"), b"".join(rows))
        self.load()
        self.assertEqual(len(self.table().file_uris()), 20)
        same = "SELECT count(*) FROM t WHERE id = _id AND time = _time AND dt = CAST(time AS DATE)"
        self.assertEqual(self.query(same), [(6000,)])
        self.assertTrue(self.json("verify", *RANGE)["ok"])

    def test_large_deliveries_that_overlap_read_back_exactly(self):
        self.declare(n="int64", status="string")
        chance = random.Random(1)
        ids = [f"{chance.getrandbits(64):016x}" for _ in range(170_000)]
        expected = {}
        for name, part in enumerate((ids[:60_000], ids[59_000:120_000], ids[119_000:])):
            rows = {id: (int(id[:9], 16), f"s{name}" if id < "c" else None) for id in part}
            lines = (
                f'{{"id":"{id}","time":0,"n":{n},"status":{json.dumps(status)}}}\n'
                for id, (n, status) in rows.items()
            )
            self.put(key(1, f"{name}.json"), "".join(lines).encode())
            expected |= rows
            if name != 1:
                self.load()
        found = self.query("SELECT _id, n, status FROM t")
        self.assertEqual(len(found), len(expected))
        self.assertTrue({id: (n, status) for id, n, status in found} == expected)

    def test_checkpoints_stand_in_for_the_log_whole_or_in_parts(self):
        self.configure(sink={"mode": "replace"})
        for round in range(3):
            for day in (1, 2, 3, 4):
                self.deliver(day, "a.json", day, status=str(round))
                self.load()
        log = self.root / "lake/events/_delta_log"
        for version in range(10):
            (log / f"{version:020}.json").unlink()
        self.assertEqual(self.statuses(), [(str(day), "2") for day in (1, 2, 3, 4)])
        [bounds] = [
            (row["min._id"], row["max._key"], row["num_records"])
            for row in pyarrow.table(self.table().get_add_actions(flatten=True)).to_pylist()
            if row["min._partition"] == "2025-08-03"
        ]
        self.assertEqual(bounds, ("3", key(3), 1))

        whole = log / f"{10:020}.checkpoint.parquet"
        actions = pyarrow.parquet.read_table(whole).replace_schema_metadata()
        whole.unlink()
        for part, rows in ((1, actions[:8]), (2, actions[8:])):
            pyarrow.parquet.write_table(
                rows, log / f"{10:020}.checkpoint.{part:010}.{2:010}.parquet"
            )
        (log / "_last_checkpoint").write_text(f'{{"version":10,"size":{len(actions)},"parts":2}}')
        for day in (1, 2, 3, 4):
            self.deliver(day, "a.json", day, status="last")
        self.load()
        self.assertEqual(self.statuses(), [(str(day), "last") for day in (1, 2, 3, 4)])

    def test_files_name_the_calendar_that_spark_needs_for_old_dates(self):
        self.configure(records={"columns": [{"name": "born", "type": "date"}]})
        self.put(key(1), events("a", time=at(1), born="0001-01-01"))
        self.load()
        [file] = (self.root / "lake/events").glob("dt=*/*.parquet")
        footer = pyarrow.parquet.read_metadata(file).metadata
        self.assertEqual(footer, {b"org.apache.spark.version": b"3.1.0"})
        self.assertEqual(self.query("SELECT born FROM t"), [(datetime.date.min,)])

    def test_microseconds_that_another_engine_dropped_are_found_and_loaded_again(self):
        self.put(key(1), events("a", time="2025-08-01T10:00:00.123756Z"))
        os.utime(self.root / "exports" / key(1), ns=(0, 1_754_100_000_000_900_000))
        self.load()
        # What Trino's OPTIMIZE does to a row.
        rounded = "date_trunc('millisecond', {} + INTERVAL '500 microseconds')"
        self.table().update({name: rounded.format(name) for name in ("_time", "_rank_time")})
        self.assertEqual(self.json("verify", *RANGE, exits=1)["different"], 1)
        self.json("backfill", *RANGE, "--reprocess")
        self.assertEqual(self.json("verify", *RANGE)["rows_matched"], 1)

    def test_an_id_in_two_days_is_traced_and_verified_in_each(self):
        self.deliver(1, "a.json", "a", "b")
        self.deliver(2, "a.json", "a", status="opened")
        self.load()
        self.assertEqual(self.statuses(), [("a", "opened"), ("a", "sent"), ("b", "sent")])
        traced = self.json("trace", "a")
        self.assertEqual([row["key"] for row in traced["rows"]], [key(2), key(1)])
        self.assertEqual(self.json("verify", *RANGE)["rows_matched"], 3)

        self.table().delete("_id = 'a' AND status = 'sent'")
        self.table().update({"status": "'edited'"}, predicate="_id = 'b'")
        found = self.json("verify", *RANGE, exits=1)
        self.assertEqual((found["missing"], found["unexpected"], found["different"]), (1, 0, 1))

    def test_wrong_settings_and_tables_are_refused(self):
        def refusal(command="run", exits=2):
            return self.json(command, exits=exits)["error"]

        self.assertIn("no Delta table", refusal("compact", exits=3))
        self.declare(dt="string")
        self.assertIn('"dt"', refusal())
        self.declare(**{"a.b": "string"})
        self.assertRegex(refusal(), '"a.b".*"from"')
        self.declare(status="string")
        for options in (
            {"region": "x"},
            {"compact_after": "many"},
            {"deletion_vectors": "yes"},
            {"partition_by": "hour"},
        ):
            self.configure(sink={"options": options})
            self.assertIn(f"sink.options.{next(iter(options))}", refusal())
        self.configure(sink={"options": {}})

        (self.root / "lake/events").mkdir(parents=True)
        (self.root / "lake/events/theirs.parquet").touch()
        self.assertIn("theirs.parquet", refusal())
        (self.root / "lake/events/theirs.parquet").unlink()
        self.deliver(1, "a.json", "a")
        self.load()
        self.table().alter.add_constraint({"known": "status = 'sent'"})
        self.assertIn("writer version 3", refusal())
        self.assertTrue(self.json("verify", *RANGE)["ok"])
        self.configure(sink={"url": "sqlite:warehouse.db"})
        self.assertIn("sink.url", refusal("vacuum"))


@unittest.skipUnless(os.environ.get("PARTINGEST_HAS_S3") == "1", "the S3 adapter is not built")
class S3DeltaTest(OnAnyStore, DeltaCase):
    def setUp(self):
        if not s3_test.ENDPOINT:
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up("PARTINGEST_TEST_S3_ENDPOINT is not set: use ./dev test")
        super().setUp()
        bucket = f"delta-{uuid.uuid4().hex}"
        s3_test.S3Test.upload(self, f"/{bucket}")
        self.uri = f"s3://{bucket}/lake/events"
        self.storage = {
            name: ENV[name] for name in ("AWS_REGION", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY")
        } | {"AWS_ENDPOINT_URL": s3_test.ENDPOINT, "AWS_ALLOW_HTTP": "true"}
        self.configure(sink={"url": f"delta:{self.uri}", "options": {"endpoint": s3_test.ENDPOINT}})
