"""cutover, and the steps of docs/guides.md."""

import copy
import json
import os

from harness import NOW, CommandTest, events, key

DATED = "event_date={YYYY}-{MM}-{DD}/"
AUGUST_2 = ("--from", "2025-08-02", "--to", "2025-08-02")


def on(day, *ids, **fields):
    return events(*ids, ts=f"2025-08-{day:02}T10:00:00Z", **fields)


class TwoSourcesTest(CommandTest):
    """A flat export in exports/old, and a partitioned one in exports/new, for the same table."""

    def setUp(self):
        super().setUp()
        self.configure(records={"time": "ts"}, sink={"table": "deliveries"})
        self.pipelines = {}
        for name, layout in (("old", ""), ("new", DATED)):
            (self.root / "exports" / name).mkdir()
            self.pipelines[name] = copy.deepcopy(self.settings) | {"name": name}
            self.edit(name, source={"url": f"exports/{name}", "layout": layout})

    def edit(self, name, **sections):
        """None removes a setting."""
        settings = self.pipelines[name]
        for section, changes in sections.items():
            merged = settings.get(section, {}) | changes
            settings[section] = {k: v for k, v in merged.items() if v is not None}
        (self.root / f"{name}.json").write_text(json.dumps(settings))

    def do(self, command, name, *words, exits=0):
        argv = (command, f"{name}.json", *words, "--json", "--now", NOW)
        return json.loads(self.call(*argv, exits=exits)[0])

    def cutover(self, go, only_old=0, only_new=0, different=0):
        result = self.do("cutover", "old", "new.json", *AUGUST_2, exits=0 if go else 1)
        self.assertEqual(
            [result[name] for name in ("ok", "only_old", "only_new", "different")],
            [go, only_old, only_new, different],
        )
        return result


class CutoverTest(TwoSourcesTest):
    def test_go_when_the_events_of_the_range_agree(self):
        self.put("old/1", on(1, "before", legacy=1) + on(2, "a", "b", "c") + on(3, "after"))
        self.put("new/" + key(1), on(2, "a"))
        self.put("new/" + key(2), on(2, "b", "b"))
        self.put("new/" + key(4), on(2, "c"))
        self.edit("new", source={"start": "2025-08-04"})
        result = self.cutover(go=True)
        new = result["new_source"]
        self.assertEqual((result["matched"], new["duplicates"]), (3, 1))
        self.assertEqual(
            (new["first_partition"], new["last_partition"]), ("2025-08-01", "2025-08-05")
        )
        self.assertEqual(result["old_source"]["first_partition"], "all")
        self.assertEqual(new["newest_event"], "2025-08-02T10:00:00.000000Z")
        self.assertFalse((self.root / "warehouse.db").exists())

    def test_says_what_to_set_when_the_flat_prefix_also_holds_the_new_folders(self):
        self.edit("new", source={"url": "exports/old"})
        self.put("old/1", on(2, "a", "b"))
        self.put("old/" + key(2), on(2, "a", "b", status="wrong"))
        glob = "event_date=*-*-*/*"
        (reason,) = self.cutover(go=False)["reasons"]
        self.assertIn(f'Add "{glob}" to source.exclude in the old pipeline', reason)
        self.edit("old", source={"exclude": glob})
        self.edit("new", source={"include": glob})
        self.cutover(go=False, different=2)

        self.put("old/" + key(2), on(2, "a", "b"))
        self.cutover(go=True)
        for name in ("old", "new"):
            found = self.do("reconcile", name)
            self.assertEqual((found["objects_ingested"], found["objects_stray"]), (1, 0))

    def test_names_the_events_that_disagree(self):
        self.put("old/1", on(2, "lost", "changed", "same"))
        self.put("new/" + key(2), on(2, "extra", "same") + on(2, "changed", status="other"))
        examples = self.cutover(go=False, only_old=1, only_new=1, different=1)["examples"]
        self.assertEqual(examples["only_old"], [{"id": "lost", "key": "1", "row": 1}])
        self.assertEqual(examples["only_new"], [{"id": "extra", "key": key(2), "row": 1}])
        self.assertEqual(examples["different"][0]["columns"], ["status"])
        text, _ = self.call("cutover", "old.json", "new.json", *AUGUST_2, "--now", NOW, exits=1)
        self.assertIn("NO-GO", text)
        self.assertIn("id lost, 1 row 1", text)

    def test_duplicates_are_ranked_first(self):
        self.put("old/1", on(2, "a", status="draft") + on(2, "a"))
        self.put("new/" + key(2), on(2, "a"))
        self.put("new/" + key(3), on(2, "a", status="stale"))
        os.utime(self.root / "exports/new" / key(3), (1_000, 1_000))
        self.cutover(go=True)

    def test_more_duplicates_matter_unless_they_are_merged(self):
        for name in self.pipelines:
            self.edit(name, sink={"mode": "append"})
        self.put("old/1", on(2, "a"))
        self.put("new/" + key(2), on(2, "a", "a"))
        self.assertIn("more duplicates", self.cutover(go=False)["reasons"][0])

    def test_spelling_does_not_matter_but_every_digit_does(self):
        old = b'{"id":1,"ts":"2025-08-02T10:00:00Z","m":{"a":1.50,"b":"\\u00e9"},"n":%d}\n'
        new = '{"n":%d, "m":{"b":"é", "a":15e-1}, "at":1754128800, "id":"1"}\n'.encode()
        self.edit("new", records={"time": "at"})
        self.put("old/1", old % 10**30)
        self.put("new/" + key(2), new % 10**30)
        self.cutover(go=True)
        self.put("new/" + key(2), new % (10**30 + 1))
        [example] = self.cutover(go=False, different=1)["examples"]["different"]
        self.assertEqual(example["columns"], ["_rest.n"])

    def test_the_range_is_in_the_old_time_zone(self):
        self.edit("old", source={"timezone": "Asia/Tokyo"})
        self.edit("new", source={"partitioned_by": "event"})
        inside = events("first", ts="2025-08-01T15:00:00Z")
        self.put("old/1", inside + events("next day", ts="2025-08-02T15:00:00Z"))
        self.put("new/" + key(1), inside)
        self.assertEqual(self.cutover(go=True)["matched"], 1)

    def test_schema_changes_are_no_go(self):
        self.put("old/1", on(2, "a", fax=1))
        self.put("new/" + key(2), on(2, "a", email=1))
        columns = [{"name": "status", "type": "json"}, {"name": "added", "type": "bool"}]
        self.edit("new", records={"columns": columns})
        result = self.cutover(go=False, different=1)
        self.assertEqual(result["old_source"]["fields_only_here"], ["fax"])
        self.assertEqual(result["new_source"]["fields_only_here"], ["email"])
        self.assertIn('the column "status" changes from string to json', result["reasons"])
        self.assertIn('only the new pipeline has the column "added"', result["reasons"])

    def test_a_source_that_lags_is_named(self):
        self.put("old/1", on(2, "a") + events("b", ts="2025-08-02T13:00:00Z"))
        self.put("new/" + key(2), on(2, "a"))
        self.assertIn("3h behind", self.cutover(go=False, only_old=1)["reasons"][-1])

    def test_a_failed_object_is_no_go_and_a_reject_a_warning(self):
        self.put("old/1", on(2, "a"))
        self.put("new/" + key(2), on(2, "a") + b"{}\n")
        self.assertIn("rejects", self.cutover(go=True)["warnings"][0])
        self.put("new/" + key(3), b"\x1f\x8b\x08\0\0")
        [failure] = self.cutover(go=False)["new_source"]["examples"]["objects_unreadable"]
        self.assertEqual(failure["key"], key(3))
        self.do("run", "new", exits=1)
        self.do("rejects", "new", "--dismiss", key(3))
        self.assertEqual(self.cutover(go=True)["new_source"]["objects_dismissed"], 1)

    def test_an_empty_overlap_is_no_go(self):
        self.put("old/1", on(1, "a"))
        self.put("new/" + key(1), on(1, "a"))
        self.assertIn("nothing was compared", self.cutover(go=False)["reasons"][0])

    def test_needs_id_and_time_on_both_sides(self):
        for name, setting in (("new", "time"), ("old", "id")):
            self.edit(name, records={setting: None})
            error = self.do("cutover", "old", "new.json", *AUGUST_2, exits=2)["error"]
            self.assertIn(f"the {name} pipeline has no records.{setting}", error)


class MigrationTest(TwoSourcesTest):
    def deliver(self, day):
        """The day's one event, through both exports."""
        self.put("new/" + key(day), on(day, f"e{day}"))
        self.put("old/" + key(day), on(day, f"e{day}"))

    def assert_days(self, last):
        self.assertEqual(self.ids(), [f"e{day}" for day in range(1, last + 1)])

    def assert_verified(self, name, first, last):
        self.do("verify", name, "--from", f"2025-08-0{first}", "--to", f"2025-08-0{last}")

    def test_from_a_flat_export_and_back(self):
        self.put("old/history", on(1, "e1"))
        self.deliver(2)
        self.do("run", "old")
        self.cutover(go=True)

        self.edit("new", source={"start": "2025-08-02"})
        self.deliver(3)
        for name in ("new", "old"):
            self.do("run", name)
            self.assert_days(3)
        self.assert_verified("old", 1, 3)
        self.assert_verified("new", 2, 3)

        # The old pipeline is stopped, and later takes over again.
        self.deliver(4)
        self.do("run", "new")
        self.deliver(5)
        self.do("run", "old")
        self.assert_days(5)
        self.assert_verified("old", 1, 5)

    def test_wrong_rows_of_the_new_source_can_be_taken_back(self):
        self.put("old/history", on(1, "e1") + on(2, "e2"))
        os.utime(self.root / "exports/old/history", (1_000, 1_000))
        self.put("new/" + key(2), on(2, "e2", "invented", status="wrong"))
        self.do("run", "old")
        self.do("run", "new")
        self.sql("DELETE FROM deliveries WHERE _source = 'new'")
        self.do("backfill", "old", "--from", "all", "--to", "all", "--reprocess")
        self.assert_days(2)
        self.assertEqual(self.sql("SELECT DISTINCT status FROM deliveries"), [("sent",)])

    def test_end_does_not_bound_a_flat_export(self):
        self.edit("old", source={"end": "2025-08-01"})
        self.put("old/history", on(1, "e1") + on(2, "e2"))
        self.do("run", "old")
        self.assert_days(2)

    def test_from_a_dated_export_and_back_in_every_mode(self):
        for mode in ("merge", "append", "replace"):
            with self.subTest(mode=mode):
                self.setUp()
                self.edit("old", source={"layout": DATED, "end": "2025-08-02"}, sink={"mode": mode})
                self.edit("new", source={"start": "2025-08-03"}, sink={"mode": mode})
                for day in (1, 2, 3, 4):
                    self.deliver(day)
                self.cutover(go=True)
                self.do("run", "old")
                self.assert_days(2)
                self.do("run", "new")
                self.assert_days(4)
                self.assert_verified("old", 1, 2)
                self.assert_verified("new", 3, 4)

                self.sql("DELETE FROM deliveries WHERE _source = 'new'")
                self.do("reset", "new", "--force")
                self.edit("old", source={"end": None})
                self.do("run", "old")
                self.assert_days(4)
                self.assert_verified("old", 1, 4)

                # A second attempt, with a later seam.
                self.edit("old", source={"end": "2025-08-04"})
                self.edit("new", source={"start": "2025-08-05"})
                self.deliver(5)
                self.do("run", "old")
                self.do("run", "new")
                self.assert_days(5)
