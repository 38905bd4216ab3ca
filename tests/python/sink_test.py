"""A function as the sink."""

import json
import sqlite3
from datetime import UTC, date, datetime
from decimal import Decimal

from harness import events, key
from package import NOW, PackageTest

import partingest

# isort: split
# After partingest, because here the two come from different builds of Arrow.
import pyarrow

DAY = "2025-08-01"
# A type, a value as a record spells it, and as Python has it.
VALUES = [
    ("string", "žluť", "žluť"),
    ("int64", -(2**63), -(2**63)),
    ("double", 0.25, 0.25),
    ("decimal(38,2)", "-" + "9" * 36 + ".05", Decimal("-" + "9" * 36 + ".05")),
    ("bool", True, True),
    ("bool", False, False),
    ("timestamp", "1969-12-31T23:59:59.000001Z", datetime(1969, 12, 31, 23, 59, 59, 1, UTC)),
    ("date", "1960-02-29", date(1960, 2, 29)),
    ("json", {"a": [1]}, '{"a":[1]}'),
]


def rows_of(change):
    table = pyarrow.table(change)
    table.validate(full=True)
    return table.to_pylist()


class SinkTest(PackageTest):
    def test_every_type_and_null_arrives_across_objects(self):
        columns = [{"name": f"c{n}", "type": kind} for n, (kind, _, _) in enumerate(VALUES)]
        self.configure(records={"columns": columns, "time": "at"})
        full = {f"c{n}": value for n, (_, value, _) in enumerate(VALUES)}
        # Objects of 7 records, so that their bits start anywhere in a byte. The last has no null.
        is_full = [n % 3 > 0 or n >= 28 for n in range(35)]
        for start in range(0, 35, 7):
            records = (
                {"id": n, "at": f"{DAY}T10:00:00Z", "more": 1} | (full if is_full[n] else {})
                for n in range(start, start + 7)
            )
            text = "\n".join(json.dumps(record, separators=(",", ":")) for record in records)
            self.put(key(1, f"{start:02}.json"), text.encode())
        rows, changes = [], []
        self.pipeline(sink=lambda c: (rows.extend(rows_of(c)), changes.append(c))).backfill(DAY)

        rows.sort(key=lambda row: int(row["_id"]))
        self.assertEqual(
            [list(row.values())[: len(VALUES)] for row in rows],
            [[value if filled else None for _, _, value in VALUES] for filled in is_full],
        )
        (change,) = (change for change in changes if key(1, "07.json") in change.keys)
        self.assertEqual((change.table, change.mode), ("deliveries", "merge"))
        origin = self.root / "exports" / key(1, "07.json")
        self.assertAlmostEqual(rows[8].pop("_rank_time").timestamp(), origin.stat().st_mtime, 4)
        self.assertTrue(rows[8].pop("_version"))
        self.assertEqual(
            {name: value for name, value in rows[8].items() if name[0] == "_"},
            {
                "_id": "8",
                "_time": datetime(2025, 8, 1, 10, tzinfo=UTC),
                "_source": change.source,
                "_partition": DAY,
                "_key": key(1, "07.json"),
                "_row": 2,
                "_rest": '{"id":8,"at":"2025-08-01T10:00:00Z","more":1}',
                "_commit": change.commit,
            },
        )

    def test_it_needs_no_pyarrow(self):
        self.put(key(1), events("a", "b"))
        self.configure(sink={"url": "python:"})
        script = """
import sys
sys.modules["pyarrow"] = None
import arro3.core, partingest
show = lambda change: print(arro3.core.Table.from_arrow(change)["_id"].to_pylist())
partingest.Pipeline("pipeline.json", sink=show).run()
"""
        self.assertEqual(self.finish(self.python(script), exits=0), ("['a', 'b']\n", ""))

    def test_a_change_larger_than_memory_comes_in_batches_and_can_be_read_again(self):
        count = 100_000
        self.put(key(1), events(*range(count), status="s" * 400))
        self.configure(limits={"memory": "32MiB", "record_size": "1MiB"})
        sizes, kept = [], []

        def sink(change):
            first = pyarrow.RecordBatchReader.from_stream(change)
            kept.append(first.read_next_batch())
            sizes.extend(
                (b.num_rows, b.nbytes) for b in pyarrow.RecordBatchReader.from_stream(change)
            )
            with self.assertRaisesRegex(OSError, "one stream at a time"):
                first.read_next_batch()
            kept.append(pyarrow.RecordBatchReader.from_stream(change))
            kept[1].read_next_batch()

        self.pipeline(sink=sink).backfill(DAY)
        self.assertEqual(sum(rows for rows, _ in sizes), count)
        self.assertLess(max(size for _, size in sizes), 4 << 20)
        self.assertEqual(kept[0]["_id"][1].as_py(), "1")
        with self.assertRaisesRegex(OSError, "until its sink returns"):
            kept[1].read_next_batch()

    def test_the_recipe_for_append_holds_each_record_once(self):
        self.configure(sink={"mode": "append"})
        self.put(key(1), events("a", "b"))
        self.put(key(1, "b.json"), events("c"))
        # This connection refuses any other thread.
        db = sqlite3.connect(":memory:")
        self.addCleanup(db.close)
        db.execute("CREATE TABLE t(key, id)")
        faults = [ZeroDivisionError("after the write")]

        def sink(change):
            with db:
                db.executemany("DELETE FROM t WHERE key = ?", [(key,) for key in change.keys])
                db.executemany("INSERT INTO t VALUES (:_key, :_id)", rows_of(change))
            if faults:
                raise faults.pop()

        pipeline = self.pipeline(sink=sink)
        with self.assertRaisesRegex(ZeroDivisionError, "after the write"):
            pipeline.run(now=NOW)
        self.assertFalse(pipeline.wait(DAY, timeout=0).complete)
        self.assertEqual(pipeline.run(now=NOW).records_read, 3)
        self.assertEqual(sorted(db.execute("SELECT id FROM t")), [("a",), ("b",), ("c",)])

        self.put(key(1), b"")
        pipeline.backfill(DAY)
        self.assertEqual(list(db.execute("SELECT id FROM t")), [("c",)])

    def test_an_outage_of_the_sink_is_tried_again(self):
        self.put(key(1), events("a"))
        commits = []

        def sink(change):
            commits.append(change.commit)
            if len(commits) == 1:
                raise partingest.UnavailableError("the warehouse is away")

        self.assertEqual(self.pipeline(sink=sink).run(now=NOW).commits, 1)
        self.assertLess(*commits)

    def test_evolve_adds_columns(self):
        self.put(key(1), events("a", more=1))
        self.configure(records={"evolve": True})
        rows = []
        self.pipeline(sink=lambda change: rows.extend(rows_of(change))).run(now=NOW)
        self.assertEqual([row["more"] for row in rows], [1])

    def test_a_sink_that_would_do_nothing_loads_nothing(self):
        self.put(key(1), events("a"))

        def lazy(change):
            yield change

        with self.assertRaisesRegex(TypeError, "yield"):
            self.pipeline(sink=lazy).run(now=NOW)
        self.assertEqual(self.pipeline().status().revision, 0)

    def test_the_settings_and_the_function_must_agree(self):
        self.put(key(1), events("a"))
        with self.assertRaisesRegex(partingest.InvalidArgumentError, "sink.url"):
            partingest.Pipeline("pipeline.json", sink=print)
        self.configure(sink={"url": "python:"})
        with self.assertRaisesRegex(partingest.InvalidArgumentError, "sink=FUNCTION"):
            self.pipeline().run(now=NOW)
        self.assertEqual(self.pipeline(sink=rows_of).run(now=NOW).commits, 1)
        self.assertEqual(self.json("status")["revision"], 1)

    def test_what_needs_the_table_is_unimplemented(self):
        self.put(key(1), events("a"))
        self.configure(records={"hash_key": "k" * 32})
        pipeline = self.pipeline(sink=rows_of)
        pipeline.run(now=NOW)
        for name, call in {
            "verify": lambda: pipeline.verify(DAY),
            "trace": lambda: pipeline.trace("a"),
            "erase": lambda: pipeline.erase("_id", ["a"]),
            "retract": lambda: pipeline.retract(key(1)),
            "migrate": pipeline.migrate,
        }.items():
            with self.subTest(name), self.assertRaises(partingest.UnimplementedError):
                call()
