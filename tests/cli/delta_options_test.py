"""Deletion vectors and days by arrival, as the `deltalake` package reads the table."""

import datetime

import delta_test
from delta_test import RANGE, at
from harness import events, key

IDS = [f"{n:03}" for n in range(100)]


class DeletionVectorsTest(delta_test.DeltaCase):
    def vectors(self):
        return list((self.root / "lake/events").glob("deletion_vector_*.bin"))

    def correct(self, *ids):
        for id in ids:
            self.deliver(2, f"{id}.json", id, status="opened", event_day=1)
            self.load()

    def expect_opened(self, *ids):
        self.assertEqual(self.statuses(), [(id, "opened" if id in ids else "sent") for id in IDS])
        self.assertTrue(self.json("verify", *RANGE)["ok"])

    def test_corrections_survive_checkpoints_vacuum_and_compaction(self):
        self.deliver(1, "all.json", *IDS)
        self.load()
        self.configure(sink={"options": {"deletion_vectors": True}})
        self.correct(*IDS[:11])
        self.assertEqual(len(self.vectors()), 11)
        self.assertTrue(list((self.root / "lake/events/_delta_log").glob("*.checkpoint.parquet")))
        self.expect_opened(*IDS[:11])

        self.table().create_checkpoint()
        self.correct("099")
        self.json("vacuum", "--retain", "0s", "--force")
        self.assertEqual(len(self.vectors()), 1)
        self.expect_opened(*IDS[:11], "099")

        self.assertEqual(self.json("compact")["files_after"], 1)
        self.json("vacuum", "--retain", "0s", "--force")
        self.assertEqual(self.vectors(), [])
        self.expect_opened(*IDS[:11], "099")

    def test_another_engine_turns_them_on(self):
        self.deliver(1, "all.json", *IDS)
        self.load()
        self.table().alter.set_table_properties({"delta.enableDeletionVectors": "true"})
        self.assertIn("deletionVectors", self.table().protocol().reader_features)
        self.correct("001")
        self.assertEqual(self.vectors(), [])
        self.configure(sink={"options": {"deletion_vectors": True}})
        self.correct("002")
        self.assertEqual(len(self.vectors()), 1)
        self.expect_opened("001", "002")

    def test_a_migration_brings_no_marked_row_back(self):
        def declare(type):
            self.configure(records={"columns": [{"name": "n", "type": type}]})

        self.configure(sink={"options": {"deletion_vectors": True}})
        declare("int64")
        # No double holds the value of the row that is replaced.
        rows = events("a", n=2**53 + 1, time=at(1)) + events("b", "c", n=1, time=at(1))
        self.put(key(1), rows)
        self.load()
        self.put(key(2), events("a", n=2, time=at(1)))
        self.load()
        self.assertEqual(len(self.vectors()), 1)
        declare("double")
        self.json("migrate")
        self.assertEqual(
            self.query("SELECT _id, n FROM t ORDER BY 1"), [("a", 2.0), ("b", 1.0), ("c", 1.0)]
        )


class ArrivalTest(delta_test.DeltaCase):
    def test_a_delivery_is_one_file_and_the_setting_cannot_change(self):
        self.configure(sink={"options": {"partition_by": "arrival"}})
        self.put(key(3), b"".join(events(str(day), time=at(day)) for day in (1, 2, 3)))
        self.load()
        self.assertEqual(len(self.table().file_uris()), 1)
        rows = self.query("SELECT dt, _time FROM t ORDER BY _id")
        self.assertEqual(
            [(day, time.day) for day, time in rows],
            [(datetime.date(2025, 8, 3), day) for day in (1, 2, 3)],
        )
        self.assertTrue(self.json("verify", *RANGE)["ok"])
        self.configure(sink={"options": {}})
        self.assertRegex(self.json("run", exits=2)["error"], 'partition_by.*"arrival"')
