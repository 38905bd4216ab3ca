"""What status, wait, verify, trace and metrics say of data that is missing, gone or late."""

import json
import os
import unittest

from harness import NOW, CommandTest, events, key

HOURLY = "{YYYY}/{MM}/{DD}/{HH}/"
AUGUST_1 = ("--from", "2025-08-01", "--to", "2025-08-01")


class MissingHoursTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.configure(source={"layout": HOURLY})
        for day in ("07/29", "07/30", "07/31", "08/01", "08/02"):
            for hour in range(24):
                if day != "08/01" or not 8 <= hour < 16:
                    self.put(f"2025/{day}/{hour:02}/a.json", events(f"{day}/{hour}"))

    def test_a_steady_feed_is_flagged_and_wait_and_verify_say_so(self):
        self.json("run")
        flagged = [day for day in self.json("status")["days"] if day["flag"] == "gaps"]
        self.assertEqual(
            [(d["date"], len(d["missing_hours"])) for d in flagged], [("2025-08-01", 8)]
        )
        (warning,) = self.json("wait", "--date", "2025-08-01")["warnings"]
        self.assertIn("source.min_objects", warning)
        self.assertIn(warning, self.json("verify", *AUGUST_1)["unchecked"])
        self.assertEqual(self.json("wait", "--date", "2025-07-31")["warnings"], [])
        self.assertRegex(self.text("metrics"), r'flagged_days\{flag="gaps".*\} 1\n')

    def test_min_objects_makes_them_failures(self):
        self.configure(source={"min_objects": 1, "end": "2025-08-02"})
        self.assertEqual(len(self.json("run", exits=1)["failures"]), 8)
        self.json("wait", "--date", "2025-08-01", "--timeout", "0s", exits=1)
        self.json("verify", *AUGUST_1, exits=1)


class VanishedTest(CommandTest):
    def test_every_view_shows_an_object_that_is_gone(self):
        self.configure(source={"sweep": 8})
        self.put(key(1, "kept.json"), events("a"))
        self.put(key(1, "gone.json"), events("b"))
        self.json("run")
        self.assertFalse(self.json("trace", "b")["vanished"])
        (self.root / "exports" / key(1, "gone.json")).unlink()
        self.json("run")

        self.assertEqual(self.json("status")["partitions"][0]["objects_vanished"], 1)
        self.assertRegex(self.text("metrics"), r"partingest_objects_vanished\{.*\} 1\n")
        self.assertRegex(self.text("report"), r"Vanished objects\D*1\b")
        traced = self.json("trace", "b")
        self.assertTrue(traced["vanished"])
        self.assertTrue(traced["url"].endswith("/exports/" + key(1, "gone.json")), traced["url"])
        self.assertIsNotNone(traced["loaded_at"])
        self.assertIn("1 row from objects that are gone", self.text("verify", *AUGUST_1))
        self.json("verify", *AUGUST_1, "--strict", exits=1)


class EventTimeTest(CommandTest):
    def test_verify_follows_a_days_events_into_later_partitions(self):
        self.configure(records={"time": "ts"})
        self.put(key(1), events("a", ts="2025-08-01T10:00:00Z"))
        self.put(key(3), events("b", ts="2025-08-01T11:00:00Z") + events("c", ts=NOW))
        self.json("run")
        self.assertEqual(self.json("verify", *AUGUST_1, "--by-event-time")["rows_matched"], 2)
        self.sql("DELETE FROM deliveries WHERE _id != 'a'")
        self.assertIn("--by-event-time", self.text("verify", *AUGUST_1))
        self.assertEqual(self.json("verify", *AUGUST_1, "--by-event-time", exits=1)["missing"], 1)


class SweepPromiseTest(CommandTest):
    def test_status_metrics_and_report_give_the_waits(self):
        self.configure(source={"sweep": 8})
        self.put("event_date=2025-06-01/a.json", events("a"))
        self.put(key(3), events("b"))
        for hour in (9, 10, 11):
            self.call("run", "pipeline.json", "--now", f"2025-08-04T{hour:02}:00:00Z")
        waits = self.json("status")["sweep_waits"]
        self.assertEqual(waits[0], {"age_seconds": 86400, "wait_seconds": 3600})
        self.assertRegex(self.text("metrics"), r'late_file_wait_seconds\{age="2d".*\} 3600\n')
        self.assertIn("How soon a late file is found", self.text("report"))

    def test_runs_made_by_hand_are_no_schedule(self):
        self.configure(source={"sweep": 8})
        self.put("event_date=2025-06-01/a.json", events("a"))
        self.put(key(3), events("b"))
        for second in (10, 20, 30):
            self.call("run", "pipeline.json", "--now", f"2025-08-04T09:00:{second}Z")
        self.assertEqual(self.json("status")["sweep_waits"], [])

    def test_a_run_of_empty_days_is_one_line(self):
        for day in set(range(1, 32)) - {2, 11, 12, 13}:
            self.put(f"event_date=2025-07-{day:02}/a.json", events(str(day)))
        self.json("run")
        for text in self.text("status"), self.text("verify", "--date", "2025-07"):
            self.assertIn("2025-07-02 closed with no records", text)
            self.assertIn("2025-07-11 to 2025-07-13 closed with no records", text)

    def test_init_widens_the_window_for_a_feed_that_comes_late(self):
        for day in range(1, 21):
            name = f"event_date=2025-07-{day:02}/a.json"
            self.put(name, events(str(day)))
            written = 1751328000 + 86400 * (day + (6 if day % 4 == 0 else 0))
            os.utime(self.root / "exports" / name, (written, written))
        settings = json.loads(self.call("init", "exports", "--json")[0])
        self.assertEqual(settings["source"]["lateness"], "6d")

    def test_a_weekly_layout_works_through_status_wait_and_report(self):
        self.configure(source={"layout": "{YYYY}/w{WW}/"})
        self.put("2025/w30/a.json", events("a"))
        self.json("run")
        self.assertEqual(self.json("status")["partitions"][0]["partition"], "2025-W30")
        self.json("wait", "--date", "2025-W30", "--timeout", "0s")
        self.json("wait", "--date", "2025-07-23", "--timeout", "0s")
        self.assertIn("Records per week", self.text("report"))
        self.assertIn("2025-W30", self.text("status", "--calendar"))


@unittest.skipUnless(os.environ.get("PARTINGEST_HAS_DELTA") == "1", "no Delta adapter is built")
class SinkWarningTest(CommandTest):
    def test_a_failed_compaction_reaches_the_report_the_log_and_the_metrics(self):
        self.configure(
            sink={"url": "delta:table", "mode": "append", "options": {"compact_after": 2}}
        )
        self.put(key(4, "0.json"), events("a"))
        self.json("run")
        for file in (self.root / "table").glob("dt=*/*.parquet"):
            file.write_bytes(b"damaged")
        for name in "12":
            self.put(key(4, name + ".json"), events(name))
            out, log = self.on_pipeline("run", "--json", "--log", "text")
        report = json.loads(out)
        self.assertEqual((report["objects_ingested"], report["sink_warnings"]), (1, 1))
        self.assertIn("compaction_failed", " ".join(report["warnings"]))
        self.assertIn("compaction_failed", log)
        self.assertRegex(self.text("metrics"), r"sink_warnings_total\{.*\} [12]\n")
