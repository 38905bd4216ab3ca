"""The parts of examples/spark_backfill.py that need no Spark, on real reports."""

import os
from unittest import mock

from harness import ENV, CommandTest, events, key
from spark_backfill import Result, call, conclude, merge_reports, with_retries

import partingest


class DriverTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, ENV, clear=True))

    def backfill(self, first, last):
        return call(lambda: partingest.Pipeline(self.root / "pipeline.json").backfill(first, last))

    def test_the_items_reports_add_up_to_that_of_the_range(self):
        for day in range(1, 4):
            self.put(key(day), events(f"a{day}", f"b{day}", channel="sms"))
        self.put(key(2, "bad.json.gz"), b"\x1f\x8b\x08 cut short")
        work = self.json("plan", "--from", "2025-08-01", "--to", "2025-08-03")["work"]
        merged = conclude(work, [self.backfill(item["from"], item["to"]) for item in work])
        self.assertEqual(merged.status, 1)
        self.assertEqual([item["status"] for item in merged.document.pop("work")], [0, 1, 0])

        self.configure(sink={"url": "sqlite:other.db"})
        whole = self.backfill("2025-08-01", "2025-08-03").document
        del whole["elapsed_seconds"]
        self.assertEqual(merged.document, whole)

    def test_lists_stay_short_and_flags_stick(self):
        reports = [
            {"late": [f"{part}-{n}" for n in range(600)], "warnings": ["w"], "capped": part == 0}
            for part in range(2)
        ]
        total = merge_reports(reports)
        self.assertEqual((len(total["late"]), total["warnings"]), (1000, ["w"]))
        self.assertIs(total["capped"], True)

    def test_an_error_is_kept_with_its_item(self):
        results = [self.backfill("2025-08-01", "2025-08-01"), self.backfill("2025-08", "never")]
        merged = conclude([{}, {}], results)
        self.assertEqual((merged.status, merged.document["partitions_listed"]), (2, 1))
        self.assertIn("never", merged.document["work"][1]["error"])

    def test_a_store_that_is_missing_is_a_fault(self):
        (self.root / "exports").rmdir()
        result = self.backfill("2025-08-01", "2025-08-01")
        self.assertEqual(result.status, 3)
        self.assertIn("exports", result.document["error"])

    def test_only_what_may_pass_is_retried(self):
        done, fault = Result(0, {}), Result(3, {})
        busy, failed = Result(1, {"partitions_busy": ["2025-08-01"]}), Result(1, {})
        for results, last, pauses in (
            ([fault, busy, done], done, [2, 4]),
            ([fault, fault, fault, done], fault, [2, 4]),
            ([failed, done], failed, []),
            ([Result(2, {}), done], Result(2, {}), []),
        ):
            slept = []
            self.assertEqual(with_retries(iter(results).__next__, 3, slept.append), last)
            self.assertEqual(slept, pauses)
