"""Freshness and flags in status; lateness, wait, history and metrics."""

import os
import pty
import re
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

from harness import ENV, NOW, CommandTest, events, key

ALERTS = Path(__file__).parents[2] / "examples" / "alerts.yml"
HOURLY = "{YYYY}-{MM}-{DD}/{HH}/"
CORRUPT = b"\x1f\x8b\x08\x00 cut short"
HOUR = 3600


class StatusTest(CommandTest):
    def deliver(self, first, volumes):
        for offset, volume in enumerate(volumes):
            if volume:
                day = date.fromisoformat(first) + timedelta(offset)
                self.put(f"event_date={day}/a.json", events(*(f"{day}{n}" for n in range(volume))))
        self.json("run")

    def flags(self, *words):
        return {d["date"]: d["flag"] for d in self.json("status", *words)["days"] if d["flag"]}

    def test_freshness_stops_at_a_failure(self):
        self.assertEqual(set(self.json("status")["freshness"].values()), {None})
        self.put("event_date=2025-07-31/a.json", events("a"))
        self.put(key(1), CORRUPT)
        self.put(key(2), events("b"))
        self.json("run", exits=1)
        freshness = self.json("status", "--from", "2025-08-04")["freshness"]
        self.assertEqual(freshness["complete_through"], "2025-07-31")
        self.assertEqual(freshness["newest_complete"], "2025-08-02")
        self.assertEqual(freshness["last_success"], NOW)
        self.assertIsNotNone(freshness["last_commit"])

    def test_the_oldest_check_leaves_out_what_the_sweep_does(self):
        for day, now in ("07-01", "07-10"), ("07-20", "07-25"), ("07-21", "07-26"):
            now = f"2025-{now}T00:00:00Z"
            self.call("run", "pipeline.json", "--date", f"2025-{day}", "--now", now)
        for source, expected in (
            ({}, ("2025-07-01", "2025-07-10T00:00:00Z")),
            ({"retention": "20d"}, ("2025-07-20", "2025-07-25T00:00:00Z")),
            ({"start": "2025-07-21"}, ("2025-07-21", "2025-07-26T00:00:00Z")),
        ):
            self.configure(source=source)
            found = self.json("status")["freshness"]
            self.assertEqual((found["oldest_check_partition"], found["oldest_check"]), expected)

    def test_a_full_scan_checks_every_partition(self):
        self.configure(source={"layout": "{*}-{YYYY}{MM}{DD}"})
        self.put("a-20250720.json", events("a"))
        self.call("run", "pipeline.json", "--now", "2025-07-30T00:00:00Z")
        self.json("run")
        self.assertEqual(self.json("status")["freshness"]["oldest_check"], NOW)

    def test_flags_spare_weekends_and_the_edges_of_the_data(self):
        self.configure(source={"start": "2025-07-01"})
        volumes = [100, 100, 100, 100, 100, 12, 0] * 4 + [3]  # From a Monday to an open day.
        volumes[0], volumes[9], volumes[17] = 5, 20, 0
        self.deliver("2025-07-07", volumes)
        self.assertEqual(self.flags(), {"2025-07-16": "low", "2025-07-24": "empty"})
        self.assertEqual(
            self.flags("--from", "2025-07-16", "--to", "2025-07-16"), {"2025-07-16": "low"}
        )
        self.assertIn("2025-07-16 has 20 records, where about 100 are usual", self.text("status"))
        calendar = self.text("status", "--calendar")
        self.assertIn("2025-07  - - - - - - # # # # # # - # # ! # # # - # # # 0 # # -", calendar)
        self.assertNotIn("\x1b", calendar)

    def test_every_day_of_an_outage_is_flagged(self):
        self.deliver("2025-07-01", [50] * 10)
        self.assertEqual(len(self.flags()), 23)

    def test_an_hourly_layout_is_judged_by_day(self):
        self.configure(source={"layout": HOURLY})
        for day in range(27, 32):
            ids = (f"{day}-{n}" for n in range(2 if day == 30 else 40))
            self.put(f"2025-07-{day}/{day - 20:02}/a.json", events(*ids))
        self.put("2025-08-01/09/a.json", events(*range(40)))
        self.json("run")
        self.assertEqual(self.flags(), {"2025-07-30": "low", "2025-08-02": "empty"})
        self.assertEqual(self.json("status")["freshness"]["complete_through"], "2025-08-02")

    def test_a_monthly_calendar_has_a_line_for_each_year(self):
        self.configure(source={"layout": "{YYYY}/{MM}/"})
        self.put("2024/12/a.json", events("a"))
        self.json("run")
        self.assertRegex(self.text("status", "--calendar"), r"2024 {47}#\n2025   0   0")
        self.assertIn("Records per month", self.text("report"))

    def on_terminal(self, *words, **variables):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        env = ENV | {"TERM": "xterm", "NO_COLOR": ""} | variables
        self.on_pipeline("status", *words, stdout=theirs, env=env)
        shown = b""
        while b"oldest check" not in shown:
            shown += os.read(ours, 4096)
        return shown.decode()

    def test_a_terminal_gets_the_calendar(self):
        self.deliver("2025-08-01", [1])
        self.assertIn("\x1b[32m#", self.on_terminal())
        plain = self.on_terminal(NO_COLOR="1")
        self.assertIn("2025-08  # 0 o o o", plain)
        self.assertNotIn("\x1b", plain)
        self.assertIn("PARTITION", self.on_terminal("--table"))
        self.text("status", "--table", "--calendar", exits=2)


class LatenessTest(CommandTest):
    def arrive(self, name, modified):
        self.put(name, events(name))
        os.utime(self.root / "exports" / name, (modified, modified))

    def test_figures(self):
        end = datetime(2025, 8, 2, tzinfo=UTC).timestamp()
        for n, delay in enumerate([-HOUR] * 40 + [2 * HOUR] * 58 + [24 * HOUR, 49.5 * HOUR]):
            self.arrive(key(1, f"{n}.json"), end + delay)
        self.arrive(key(2), end)
        self.json("run")
        found = self.json("lateness", "--to", "2025-08-01")
        histogram = {b["up_to_seconds"]: b["objects"] for b in found.pop("histogram")}
        self.assertEqual(
            found,
            {
                "objects": 100,
                "window_seconds": 24 * HOUR,
                "objects_caught": 99,
                "share_caught": 0.99,
                "median_seconds": 2 * HOUR,
                "p99_seconds": 24 * HOUR,
                "maximum_seconds": 49.5 * HOUR,
                "suggested_window_seconds": 50 * HOUR,
            },
        )
        self.assertEqual(
            {end: objects for end, objects in histogram.items() if objects},
            {0: 40, 3 * HOUR: 58, 24 * HOUR: 1, 72 * HOUR: 1},
        )
        self.assertIn("catches 100 of 101 objects (99.00%). 2d2h would", self.text("lateness"))
        self.text("lateness", "--from", "2025-08-02", "--to", "2025-08-01", exits=2)

    def test_a_flat_layout_has_nothing_to_measure_or_wait_for(self):
        self.configure(source={"layout": ""})
        self.put("a.json", events("a"))
        self.json("run")
        self.assertIsNone(self.json("lateness")["median_seconds"])
        self.assertIn("Nothing to measure", self.text("lateness"))
        self.assertIn("never closes", self.json("wait", "--date", "2025-08-01", exits=1)["reason"])
        self.assertIn("PARTITION", self.text("status", "--calendar"))
        self.assertIn("never closes", self.text("report"))


class WaitTest(CommandTest):
    def look(self, day, *words, exits):
        return self.json("wait", "--date", day, "--timeout", "0s", *words, exits=exits)["reason"]

    def test_it_ends_when_another_process_completes_the_date(self):
        self.json("status")
        waiting = self.start("wait", "pipeline.json", "--date", "2025-08-01")
        self.put(key(1), events("a"))
        self.json("run")
        self.assertEqual(self.finish(waiting, 0)[0], "2025-08-01 is complete.\n")

    def test_empty_hours_count_and_an_empty_day_does_not(self):
        self.configure(source={"layout": HOURLY})
        self.put("2025-08-01/14/a.json", events("a"))
        self.put("2025-08-03/02/a.json", events("b"))
        self.json("run")
        self.look("2025-08-01", exits=0)
        self.assertEqual(self.look("2025-08-02", exits=1), "24 empty")
        self.look("2025-08-02", "--allow-empty", exits=0)
        self.assertEqual(
            self.look("2025-08-03", "--allow-empty", exits=1), "12 open, 1 complete, 11 empty"
        )
        self.assertIn("outside", self.look("2025-07-31", "--allow-empty", exits=1))
        self.text("wait", "--date", "2025-02-30", exits=2)

    def test_one_backfilled_hour_does_not_complete_its_day(self):
        self.configure(source={"layout": HOURLY})
        self.put("2025-08-01/14/a.json", events("a"))
        self.json("run", "--date", "2025-08-01T14")
        self.assertEqual(self.look("2025-08-01", exits=1), "23 unseen, 1 complete")


class HistoryTest(CommandTest):
    def test_each_outcome_is_recorded(self):
        self.assertEqual(self.json("history"), {"runs": []})
        self.put(key(3), events("a", "b"))
        report = self.json("run")
        self.put(key(3, "b.json"), events("c"))
        self.put(key(4), CORRUPT)
        self.json("backfill", "--from", "2025-08-03", "--to", "2025-08-04", "--max-objects", "1")
        self.json("plan")
        self.json("run", exits=1)
        self.configure(source={"url": "unmounted"})
        self.json("run", exits=3)
        runs = self.json("history")["runs"]
        self.assertEqual(
            [f"{run['number']} {run['kind']} {run['outcome']}" for run in runs],
            ["1 run ok", "2 backfill stopped", "3 run failures", "4 run error"],
        )
        self.assertLessEqual(runs[0]["report"].items(), report.items())
        self.assertEqual(runs[0]["started"], NOW)
        self.assertRegex(self.text("history"), "error: .*unmounted")


class MetricsTest(CommandTest):
    def samples(self):
        lines = self.text("metrics").splitlines()
        return dict(line.rsplit(" ", 1) for line in lines if not line.startswith("#"))

    def test_values_and_the_names_that_the_example_alerts_use(self):
        stale = self.samples()['partingest_last_success_timestamp_seconds{pipeline="deliveries"}']
        self.assertEqual(stale, "0")
        self.configure(source={"sweep": 8})
        self.put(key(1), events("a"))
        self.call("run", "pipeline.json", "--now", "2025-08-04T11:00:00Z")
        self.json("run")
        self.put(key(1, "late.json"), events("b"))
        self.json("run", "--date", "2025-08-01")
        samples = self.samples()
        for name, value in {
            'objects_late_total{pipeline="deliveries"}': "1",
            'partitions{pipeline="deliveries",state="failed"}': "0",
            'runs_total{kind="backfill",outcome="ok",pipeline="deliveries"}': "1",
            'runs_total{kind="run",outcome="error",pipeline="deliveries"}': "0",
            'complete_through_timestamp_seconds{pipeline="deliveries"}': "1754179200",
        }.items():
            self.assertEqual(samples[f"partingest_{name}"], value)
        named = set(re.findall(r"partingest_\w+", ALERTS.read_text()))
        self.assertIn("partingest_objects_late_total", named)
        self.assertLessEqual(named, {name.split("{")[0] for name in samples})
        self.assertEqual(len(self.json("metrics")["metrics"]), len(samples))

    def test_the_textfile_is_replaced_in_one_step(self):
        path = self.root / "exports" / "a.prom"
        path.write_text("old")
        path.chmod(0o640)
        with path.open() as reader:
            self.assertEqual(self.text("metrics", "--output", str(path)), "")
            self.assertEqual(reader.read(), "old")
        self.assertEqual(path.read_text(), self.text("metrics"))
        self.assertEqual(path.stat().st_mode & 0o777, 0o640)
        self.assertEqual(list(path.parent.iterdir()), [path])
        for bad in "exports", "missing/a.prom":
            self.assertIn(bad, self.json("metrics", "--output", bad, exits=2)["error"])
