"""run, backfill, plan and demo."""

import gzip
import json
import re

from harness import ENV, CommandTest, events, key

RANGE = ("--from", "2025-08-01", "--to", "2025-08-03")


class LoadTest(CommandTest):
    def setUp(self):
        super().setUp()
        for day, id in enumerate("abcd", 1):
            self.put(key(day), events(id))

    def test_a_second_run_reads_nothing(self):
        self.assertRegex(self.text("run"), r"Objects ingested +4\n")
        self.assertEqual(self.ids(), ["a", "b", "c", "d"])
        self.assertEqual(self.json("run")["bytes_read"], 0)

    def test_one_date(self):
        self.json("run", "--date", "2025-08-02")
        self.assertEqual(self.ids(), ["b"])

    def test_a_date_stands_for_a_range(self):
        date = ("--date", "2025-08-02")
        self.assertEqual(self.json("plan", *date)["items"][0]["partition"], "2025-08-02")
        self.assertEqual(self.json("backfill", *date)["objects_ingested"], 1)
        self.assertEqual(self.json("reconcile", *date)["objects_skipped"], 1)
        self.assertEqual(self.json("verify", *date)["rows_matched"], 1)
        self.assertEqual(len(self.json("status", *date)["partitions"]), 1)
        self.assertEqual(self.ids(), ["b"])

    def test_backfill_and_reprocess(self):
        self.assertEqual(self.json("backfill", *RANGE)["objects_ingested"], 3)
        self.assertEqual(self.json("backfill", *RANGE)["objects_ingested"], 0)
        self.assertEqual(self.json("backfill", *RANGE, "--reprocess")["objects_ingested"], 3)
        self.assertEqual(self.ids(), ["a", "b", "c"])

    def test_caps_and_order(self):
        self.configure(limits={"requests": 1})
        text = self.text("backfill", *RANGE, "--newest-first", "--max-objects", "1")
        self.assertIn("Capped", text)
        self.assertEqual(self.ids(), ["c"])
        self.assertTrue(self.json("backfill", *RANGE, "--max-bytes", "0.01kB")["capped"])
        self.assertEqual(self.ids(), ["a", "c"])

    def test_plan_loads_nothing(self):
        item = {"partition": "2025-08-02", "objects": 1, "bytes": len(events("b"))}
        self.assertEqual(self.json("plan", "--date", "2025-08-02")["items"], [item])
        self.assertEqual(len(self.json("plan", *RANGE)["items"]), 3)
        self.assertRegex(self.text("plan"), r"\ntotal +4 ")
        self.assertEqual(self.json("run")["objects_ingested"], 4)
        self.assertIn("Nothing to read", self.text("plan"))

    def test_a_failure_exits_1_with_its_reason(self):
        bad = key(4, "bad.json.gz")
        self.put(bad, gzip.compress(events(*range(500)))[:-20])
        out, err = self.on_pipeline("run", "--json", exits=1)
        (failure,) = json.loads(out)["failures"]
        self.assertIn(bad, err)
        self.assertIn(failure["reason"], err)
        self.assertIn(f"Failed:\n  {bad}: ", self.text("run", exits=1))
        self.assertEqual(self.ids(), ["a", "b", "c", "d"])

    def test_force_allows_a_rebuild_that_shrinks(self):
        self.configure(sink={"mode": "replace"})
        self.put(key(4), events("d", "e", "f"))
        self.json("run")
        self.put(key(4), events("d"))
        self.assertIn("--force", self.text("run", exits=1))
        self.json("run", "--force")
        self.assertEqual(self.ids(), ["a", "b", "c", "d"])

    def test_the_report_says_what_was_unusual(self):
        self.configure(source={"layout": ""})
        self.put("more.json", events("e", colour="red") + b"{broken\n")
        text = self.text("run")
        for note in "Full scan", "Rejected: 1 record.", "colour (1)":
            self.assertIn(note, text)

    def test_logs_go_to_stderr_when_asked_for(self):
        self.assertEqual(self.on_pipeline("run")[1], "")
        again = ("backfill", *RANGE, "--reprocess", "--json")
        out, err = self.on_pipeline(*again, "--log", "json", "--log-level", "debug")
        self.assertEqual(json.loads(out)["commits"], 3)
        self.assertIn("commit", [json.loads(line)["event"] for line in err.splitlines()])
        self.assertRegex(self.on_pipeline(*again, "-v")[1], re.compile(r"^\S+Z \w+ +commit ", re.M))
        self.assertEqual(self.on_pipeline(*again, "--log-level", "error")[1], "")


class DemoTest(CommandTest):
    def test_the_story_holds(self):
        scratch = self.root / "tmp"
        scratch.mkdir()
        out, _ = self.call("demo", "--json", env=ENV | {"TMPDIR": str(scratch)})
        self.assertEqual(list(scratch.iterdir()), [])
        steps = {step["name"]: step | step["report"] for step in json.loads(out)["steps"]}
        for name, expected in {
            "first": {"objects_ingested": 90, "rows": 18000},
            "again": {"bytes_read": 0, "rows": 18000},
            "late": {"objects_ingested": 1, "rows": 18200, "bounced": 0},
            "correction": {"objects_changed": 1, "rows": 18200, "bounced": 20},
            "corrupt": {"objects_failed": 1, "rows": 18400},
            "repair": {"failures": [], "rows": 18600},
        }.items():
            self.assertEqual({field: steps[name][field] for field in expected}, expected, name)
        self.assertLess(steps["again"]["keys_listed"], steps["first"]["keys_listed"])

    def test_a_given_folder_is_kept_and_never_overwritten(self):
        self.assertIn("failed: event_date=", self.call("demo", "kept")[0])
        self.assertIn("complete", self.call("status", "kept/pipeline.json")[0])
        self.assertIn("not empty", self.call("demo", "kept", exits=2)[1])
