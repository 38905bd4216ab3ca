"""trace and verify."""

import json
import os
import random

from harness import CommandTest, events, key

RANGE = ("--from", "2025-08-01", "--to", "2025-08-02")
FAULTS = (
    "missing",
    "unexpected",
    "different",
    "objects_not_loaded",
    "failures",
    "objects_unreadable",
)
# Every mode, with and without ids where it allows both.
SHAPES = (
    ("merge", True),
    ("append", True),
    ("append", False),
    ("replace", True),
    ("replace", False),
)
CORRUPT = b"\x1f\x8b\x08\0\0"


class AuditTest(CommandTest):
    def deliver(self, name, data, modified):
        self.put(name, data)
        seconds = 1_754_000_000 + modified
        os.utime(self.root / "exports" / name, (seconds, seconds))

    def load(self, *words, exits=0):
        self.json("backfill", "--from", "2025-08-01", "--to", "2025-08-03", *words, exits=exits)

    def reshape(self, mode, has_id):
        """Starts again with an empty export."""
        self.setUp()
        if not has_id:
            del self.settings["records"]["id"]
        self.configure(sink={"mode": mode})

    def verify(self, **counts):
        """Checks the counts given, and that there is no other fault."""
        expected = dict.fromkeys(FAULTS, 0) | counts
        ok = not any(expected[name] for name in FAULTS)
        result = self.json("verify", *RANGE, exits=0 if ok else 1)
        self.assertEqual({name: result[name] for name in expected}, expected)
        self.assertEqual(result["ok"], ok)
        return result


class TraceTest(AuditTest):
    def test_names_the_origin_and_what_the_ledger_knows(self):
        self.configure(records={"time": "ts"})
        self.deliver(key(1), events("a", "b", ts="2025-08-01T10:00:00.5Z"), modified=0)
        self.load()
        found = self.json("trace", "b")
        [(version,)] = self.sql("SELECT _version FROM deliveries WHERE _id = 'b'")
        expected = {
            "key": key(1),
            "version": version,
            "row": 2,
            "partition": "2025-08-01",
            "source": "deliveries",
            "time": "2025-08-01T10:00:00.500000Z",
            "current": True,
        }
        self.assertEqual({name: found[name] for name in expected}, expected)
        self.assertEqual(found["object"]["modified"], "2025-07-31T22:13:20Z")
        self.assertFalse(found["object"]["late"])

        self.put(key(1), events("a", ts="2025-08-01T10:00:00Z"))
        self.put(key(1, "late.json"), events("c", ts="2025-08-01T10:00:00Z"))
        self.load()
        self.assertFalse(self.json("trace", "b")["current"])
        self.assertIn("superseded", self.text("trace", "b"))
        self.assertTrue(self.json("trace", "c")["object"]["late"])

    def test_an_unknown_id_exits_1_and_creates_nothing(self):
        self.assertEqual(self.json("trace", "x", exits=1), {"id": "x", "found": False, "rows": []})
        self.assertFalse((self.root / "warehouse.db").exists())
        self.put(key(1), events("a"))
        self.load()
        self.assertIn("no row with the id x", self.on_pipeline("trace", "x", exits=1)[1])
        self.on_pipeline("trace", "", exits=2)

    def test_a_composite_id_has_several_spellings(self):
        self.configure(records={"id": ["shop", "id"]})
        self.put(key(1), events(6, 7, shop="acme") + events(7, shop='a,"b'))
        self.load()
        for spelling in ('["acme","7"]', '["acme", 7]', "acme,7"):
            self.assertEqual(self.json("trace", spelling)["row"], 2)
        self.assertEqual(self.json("trace", json.dumps(['a,"b', "7"]))["row"], 3)
        self.assertIn("2 parts (shop, id)", self.json("trace", "acme", exits=2)["error"])

    def test_several_rows_come_in_order_of_rank(self):
        self.configure(sink={"mode": "append"})
        self.deliver(key(1), events("a", "a"), modified=9)
        self.deliver(key(2), events("a"), modified=1)
        self.load()
        found = self.json("trace", "a")
        origins = [(row["key"], row["row"]) for row in found["rows"]]
        self.assertEqual(origins, [(key(1), 2), (key(1), 1), (key(2), 1)])
        self.assertEqual((found["key"], found["row"]), origins[0])

    def test_needs_an_id(self):
        self.reshape("append", has_id=False)
        self.assertIn("no records.id", self.json("trace", "a", exits=2)["error"])


class VerifyTest(AuditTest):
    def test_finds_damage_that_reprocessing_repairs(self):
        for mode, has_id in SHAPES:
            with self.subTest(mode=mode, has_id=has_id):
                self.reshape(mode, has_id)
                self.deliver(key(1), events(*"abcde", note=1), modified=1)
                self.deliver(key(1, "b.json"), events("e", "e", status="later"), modified=2)
                self.deliver(key(2), events("e", "f", status="earlier"), modified=0)
                self.load()
                [(rows,)] = self.sql("SELECT count(*) FROM deliveries")
                self.verify(rows_matched=rows, records_read=9, objects_read=3)

                where = f"WHERE _key = '{key(1)}' AND _row"
                self.sql(f"DELETE FROM deliveries {where} = 1")
                self.sql(f"UPDATE deliveries SET status = 'edited' {where} = 2")
                self.sql(f"UPDATE deliveries SET _rest = json_set(_rest, '$.note', 2) {where} = 3")
                examples = self.verify(missing=1, different=2)["examples"]
                missing = {"id": "a" if has_id else None, "key": key(1), "row": 1}
                self.assertEqual(examples["missing"], [missing])
                self.assertEqual(
                    [(example["row"], example["columns"]) for example in examples["different"]],
                    [(2, ["status"]), (3, ["_rest.note"])],
                )
                self.assertIn(f"{key(1)} row 2: status", self.text("verify", *RANGE, exits=1))
                self.load("--reprocess")
                self.verify(rows_matched=rows)

    def test_rows_that_the_source_does_not_hold_are_unexpected(self):
        for mode, has_id in SHAPES:
            with self.subTest(mode=mode, has_id=has_id):
                self.reshape(mode, has_id)
                self.put(key(1), events("a"))
                self.load()
                for id, name in (("y", key(1)), ("z", key(1, "never.json"))):
                    self.sql(
                        "INSERT INTO deliveries (_id, _source, _partition, _key, _version, _row)"
                        f" SELECT '{id}', _source, _partition, '{name}', _version, 9"
                        " FROM deliveries WHERE _row = 1"
                    )
                self.verify(unexpected=2, rows_matched=1)

    def test_a_copied_row_is_unexpected(self):
        self.reshape("append", has_id=False)
        self.put(key(1), events("a", "a"))
        self.load()
        self.sql("INSERT INTO deliveries SELECT * FROM deliveries WHERE _row = 2")
        self.verify(unexpected=1, rows_matched=2)

    def test_every_type_survives_the_table(self):
        values = {
            "int64": -(2**63),
            "double": -0.0,
            "decimal(20,2)": "12345678901234567.8",
            "bool": False,
            "timestamp": "2025-08-01T01:02:03.000004+02:00",
            "date": "1969-12-31",
            "json": {"b": [1.5, None], "a": "é"},
            "string": "",
        }
        columns = [{"name": f"c{i}", "type": type} for i, type in enumerate(values)]
        self.configure(records={"columns": columns, "order_by": "c0"})
        fields = {f"c{i}": value for i, value in enumerate(values.values())}
        self.put(key(1), events("full", **fields) + events("nulls"))
        self.load()
        self.sql("""UPDATE deliveries SET c6 = '{"a":"é", "b":[15e-1,null]}' WHERE _row = 1""")
        self.verify(rows_matched=2)
        self.sql("UPDATE deliveries SET c0 = 'x', c5 = 'y', _rest = '{' WHERE _row = 1")
        [example] = self.verify(different=1)["examples"]["different"]
        self.assertEqual(example["columns"], ["c0", "c5", "_rest"])
        self.load("--reprocess")
        self.verify(rows_matched=2)

    def test_a_winner_from_elsewhere_must_outrank_the_record(self):
        self.deliver(key(1), events("a", "b"), modified=5)
        self.deliver(key(3), events("a", "outside", status="newer"), modified=6)
        self.load()
        self.deliver("other/" + key(1), events("b", "theirs", status="newer"), modified=7)
        other = self.settings | {"name": "other"}
        other["source"] = other["source"] | {"url": "exports/other"}
        other["sink"] = other["sink"] | {"table": "deliveries"}
        (self.root / "other.json").write_text(json.dumps(other))
        self.call("backfill", "other.json", *RANGE)
        self.verify(rows_from_elsewhere=2, rows_matched=0)
        self.assertEqual(self.json("trace", "b")["source"], "other")
        self.sql("UPDATE deliveries SET _rank_time = 0")
        self.verify(different=2)

    def test_a_correction_with_an_older_time_keeps_its_rank(self):
        self.deliver(key(1), events("a", status="first"), modified=9)
        self.deliver(key(2), events("a", status="rival"), modified=5)
        self.load()
        self.deliver(key(1), events("a", status="corrected"), modified=1)
        self.load()
        self.verify(rows_matched=1)

    def test_rows_of_superseded_versions_are_counted_apart(self):
        columns = [{"name": "n", "type": "int64"}]
        self.configure(records={"columns": columns, "order_by": "n"})
        self.put(key(1), events("dropped", "lowered", "kept", n=5))
        self.load()
        self.put(key(1), events("lowered", n=1) + events("kept", n=6))
        self.load()
        self.verify(rows_superseded=2, rows_matched=1)

    def test_rows_of_vanished_objects_are_counted_apart(self):
        for mode, has_id in SHAPES:
            with self.subTest(mode=mode, has_id=has_id):
                self.reshape(mode, has_id)
                self.put(key(1), events("a"))
                self.put(key(1, "gone.json"), events("b", "c"))
                self.load()
                (self.root / "exports" / key(1, "gone.json")).unlink()
                self.verify(rows_vanished=2, rows_matched=1)

    def test_partitions_past_retention_are_left_out(self):
        self.put(key(1), events("a"))
        self.put(key(2), events("b"))
        self.load()
        self.sql("DELETE FROM deliveries WHERE _id = 'a'")
        self.configure(source={"retention": "2d"})
        self.verify(partitions_expired=1, partitions_verified=1, objects_read=1)

    def test_what_is_not_loaded_is_not_ok(self):
        self.put(key(1), events("a", "b"))
        self.verify(objects_not_loaded=1, missing=2)
        self.assertFalse((self.root / "warehouse.db").exists())
        self.load()
        self.put(key(1), events("a", "b") + b"\n")
        self.verify(objects_not_loaded=1, rows_matched=2)

    def test_a_failed_object_is_not_ok_but_a_reject_is(self):
        self.put(key(1), events("a") + b'{"status": "no id"}\n')
        self.put(key(2), events("b"))
        self.load()
        self.verify(records_rejected=1, rows_matched=2)
        self.put(key(2), CORRUPT)
        self.verify(objects_not_loaded=1, objects_unreadable=1, rows_superseded=1)
        self.load(exits=1)
        [example] = self.verify(failures=1, rows_superseded=1)["examples"]["failures"]
        self.assertEqual(example["key"], key(2))
        self.json("rejects", "--dismiss", key(2))
        self.verify(objects_dismissed=1, rows_superseded=1)

    def test_a_refused_rebuild_is_not_ok_until_it_is_dismissed(self):
        self.configure(sink={"mode": "replace"})
        self.put(key(1), events(*"abcde"))
        self.load()
        self.put(key(1), events("a"))
        self.load(exits=1)
        self.verify(failures=1, objects_not_loaded=1, rows_superseded=4)
        self.json("rejects", "--dismiss", "2025-08-01")
        self.verify(objects_dismissed=1, rows_superseded=5)
        self.put(key(1), events("a", "b"))
        self.verify(objects_not_loaded=1, rows_superseded=3)

    def test_is_quiet_after_random_overwrites_and_removals(self):
        def record():
            return events(dice.randint(0, 6), n=dice.randint(0, 2), noise=dice.random())

        for seed, (mode, has_id) in enumerate(SHAPES + SHAPES[:1] * 3):
            with self.subTest(seed=seed):
                dice = random.Random(seed)
                self.reshape(mode, has_id)
                if mode == "merge" and seed % 2:
                    columns = [{"name": "n", "type": "int64"}]
                    self.configure(records={"columns": columns, "order_by": "n"})
                for step in range(1, 17):
                    name = key(dice.randint(1, 3), dice.choice("ab"))
                    if dice.random() < 0.2:
                        (self.root / "exports" / name).unlink(missing_ok=True)
                    else:
                        data = b"".join(record() for _ in range(dice.randint(0, 5)))
                        self.deliver(name, data, modified=dice.randint(0, 3))
                    if step % 4 == 0:
                        self.load("--force")
                        self.verify()

    def test_an_object_that_no_longer_decodes_leaves_its_rows_unverified(self):
        self.put(key(1), events("a", "b"))
        self.load()
        self.configure(records={"time": "absent"})
        self.verify(objects_unreadable=1, rows_unverified=2)

    def test_a_flat_source_is_verified_whole(self):
        self.configure(source={"layout": ""})
        self.put("a.json", events("a"))
        self.json("run")
        self.verify(rows_matched=1, partitions_verified=1)

    def test_refuses_another_id(self):
        self.put(key(1), events("a"))
        self.load()
        self.configure(records={"id": "status"})
        error = self.json("verify", *RANGE, exits=2)["error"]
        self.assertRegex(error, "records.id is .* was loaded with")

    def test_more_than_fits_in_memory(self):
        # Large records leave room to merge only a few runs at a time.
        limits = {"memory": "16MiB", "record_size": "2MiB", "temp_dir": "spill"}
        self.configure(limits=limits)
        self.put(key(1), events(*range(20_000), text="x" * 300))
        self.put(key(2), events(*range(0, 20_000, 5_000), text="y" * 1_500_000))
        self.load()
        self.sql("DELETE FROM deliveries WHERE _row % 100 = 50")
        self.sql("UPDATE deliveries SET status = NULL WHERE _row % 2 = 1 AND _row > 10")
        [(edited,)] = self.sql("SELECT count(*) FROM deliveries WHERE status IS NULL")
        result = self.verify(missing=200, different=edited, rows_matched=19_800 - edited)
        self.assertEqual(len(result["examples"]["missing"]), 10)
        self.assertEqual(list((self.root / "spill").iterdir()), [])
