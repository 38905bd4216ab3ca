"""partingest cost, from options alone and from a pipeline file."""

import json

from harness import CommandTest, events, key
from report_page_test import MARKUP, Page

MILLION = "--objects", "1000000", "--objects-per-period", "1000"


class CostTest(CommandTest):
    def predict(self, *words, exits=0):
        return json.loads(self.call("cost", "--json", *words, exits=exits)[0])

    def test_a_million_keys_listed_every_minute(self):
        words = *MILLION, "--interval", "1m", "--requests", "1"
        predictions = self.predict(*words)["predictions"]
        flat = predictions[0]["flat"]
        self.assertEqual(flat["run"]["list_requests"], 1000)
        self.assertAlmostEqual(flat["month"]["dollars"], 30 * 7.20)
        self.assertEqual(predictions[5]["objects"], 1_000_000 + 5 * 365_000)

        own = self.predict(*words, "--list-price", "0.01", "--prices-date", "last May")
        self.assertAlmostEqual(own["predictions"][0]["flat"]["month"]["dollars"], 30 * 14.40)
        self.assertEqual(own["prices"]["date"], "last May")
        self.assertIn("as given", own["prices"]["provider"])

        text = self.call("cost", *words)[0]
        self.assertRegex(text, r"\nflat +43,200,000 +0 +43,200,000,000 +16d12h +\$216\n")
        self.assertRegex(text, r"\nin 5 years +flat +2,825 +#{48}\n +partitioned +13 +#\n")
        self.assertIn("A flat run takes 1m9s in 3 years, and so cannot be made every 1m.", text)

    def test_any_two_of_count_history_and_rate_give_the_third(self):
        expected = self.predict(*MILLION)
        self.assertEqual(self.predict(*MILLION[:2], "--history", "1000d"), expected)
        self.assertEqual(self.predict(*MILLION[2:], "--history", "1000d"), expected)

    def test_a_pipeline_gives_the_workload_and_options_override_it(self):
        self.assertIn("found no object", self.json("cost", exits=2)["error"])
        for day in 1, 2, 3:
            for name in "ab":
                self.put(key(day, name), events(f"{day}{name}"))
        self.assertIn("objects", self.json("cost")["workload"]["doubts"])
        self.json("run")
        counted = self.json("run")["list_requests"]
        self.json("run")
        self.assertEqual(self.json("cost")["workload"]["interval_seconds"], 3600)
        forecast = self.json("cost", "--interval", "1s")
        workload = forecast["workload"]
        self.assertEqual((workload["objects"], workload["objects_per_period"]), (6, 2))
        self.assertEqual((workload["lateness_seconds"], workload["doubts"]), (86400, {}))
        partitioned = forecast["predictions"][0]["partitioned"]
        # Early in a month, its prefix serves for the three open days.
        self.assertEqual((round(partitioned["run"]["list_requests"]), counted), (3, 1))
        self.assertIsNone(partitioned["cycle_seconds"])

        changed = self.json("cost", "--period", "month", "--objects", "600", "--sweep", "4")
        names = "objects", "objects_per_period", "sweep"
        self.assertEqual([changed["workload"][name] for name in names], [600, 60, 4])

    def test_the_page_has_charts_and_tables_and_loads_nothing(self):
        self.call("cost", *MILLION, "--prices-date", MARKUP, "--output", "cost.html")
        page = Page((self.root / "cost.html").read_text())
        self.assertEqual((page.tags.count("svg"), page.tags.count("table")), (2, 4))
        self.assertIn("2,825,000", page.texts)
        self.assertIn(MARKUP, "".join(page.texts))
        self.assertFalse({"script", "img", "link"} & {*page.tags})

    def test_bad_and_extreme_input(self):
        for words, cause in {
            (): "two of --objects",
            MILLION[:2]: "two of --objects",
            (*MILLION[:2], "--history", "0"): "--history",
            (*MILLION, "--interval", "0"): "interval",
            (*MILLION, "--page-size", "0", "--prefixes", "2"): "page_size",
            (*MILLION, "--prefixes", str(2**63 - 1)): "prefixes",
            (*MILLION, "--provider", "azure"): "s3|gcs",
        }.items():
            with self.subTest(words):
                self.assertIn(cause, self.predict(*words, exits=2)["error"])
        for line in [
            "--objects 0 --objects-per-period 0.001 --latency 0 --lateness 0 --retention 0",
            f"--objects {10**12} --objects-per-period 1e9 --period hour --page-size 1",
        ]:
            with self.subTest(line):
                text = self.call("cost", *line.split(), "--output", "cost.html")[0]
                self.assertNotRegex(text, r"\b(nan|inf)\b|-\d{3}")
