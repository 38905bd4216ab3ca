"""Producer manifests, through the command. At NOW the 1st has closed and the 4th has not."""

import hashlib
import json
import shutil

from harness import CommandTest, events, key

A, B = events("a1", "a2"), events("b1")
MD5, SHA256 = hashlib.md5(A).hexdigest(), hashlib.sha256(A).hexdigest()
AUTHOR = {"name": "Amazon Redshift", "version": "1.0.0"}


def redshift(*entries, **more):
    document = {"schema": {"entries": [1]}, "entries": entries, "meta": {}}
    return json.dumps(document | more).encode()


class ManifestTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.configure(source={"manifest": "manifest"})

    def manifest(self, day, content):
        self.put(key(day, "manifest"), content.encode() if isinstance(content, str) else content)

    def state(self, day):
        label = f"2025-08-{day:02}"
        return self.json("status", "--from", label, "--to", label)["partitions"][0]["state"]

    def failures(self, *words):
        return [(f["key"], f["reason"]) for f in self.json("run", *words, exits=1)["failures"]]

    def test_only_the_manifest_completes_a_partition(self):
        for mode in ["merge", "append", "replace"]:
            with self.subTest(mode):
                self.setUp()
                self.configure(sink={"mode": mode})
                for day in [1, 4]:
                    self.put(key(day), A)
                self.json("run")
                self.assertEqual([self.state(day) for day in [1, 2, 4]], ["open", "empty", "open"])

                self.manifest(4, f"a.json {len(A)} {MD5} 2\nb.json\n")
                self.assertEqual(self.json("plan")["items"], [])
                self.json("run")
                self.assertEqual(self.state(4), "open")
                self.assertEqual(self.json("run")["bytes_read"], 0)

                self.put(key(4, "b.json"), B)
                self.json("run")
                self.assertEqual(self.state(4), "complete")
                self.assertEqual(set(self.ids()), {"a1", "a2", "b1"})
                self.assertEqual(self.json("reconcile")["bytes_read"], 0)

    def test_every_form_is_understood(self):
        name = "a, b.json"
        path = self.root.resolve() / "exports" / key(1, name)
        self.put(key(1, name), A)
        meta = {"content_length": len(A), "record_count": 2}
        forms = [
            name,
            f"\ufeff# A comment\r\n\r\n./{name}\r\nmanifest\r\n",
            f"{MD5}  {name}\n{SHA256.upper()} *{name}\nSHA256 ({name}) = {SHA256}\n",
            f"{name}\t{len(A)}\tsha256:{SHA256}\t2\n{name}\t\t\t2\n{name},{len(A)},,2\n",
            f"{name} {len(A)} 2\n{name} - {MD5}\n{name}, {len(A)}, {MD5}, 2\n",
            redshift({"url": path.as_uri(), "mandatory": True, "meta": meta}, {"url": str(path)}),
            redshift({"url": name}, {"url": "optional.json", "mandatory": False}),
        ]
        for form in forms:
            with self.subTest(form):
                self.manifest(1, form)
                self.assertEqual(self.json("run", "--date", "2025-08-01")["warnings"], [])
                self.assertEqual(self.state(1), "complete")

    def unload(self, day, prefix, *parts, extra=0, author=AUTHOR):
        """As Redshift's UNLOAD with CSV, HEADER and MANIFEST VERBOSE."""
        entries = []
        for number, ids in enumerate(parts):
            name = f"{prefix}{number:04}_part_00"
            data = ("id,status\n" + "".join(f"{id},sent\n" for id in ids)).encode()
            self.put(key(day, name), data)
            meta = {"content_length": len(data), "record_count": len(ids) + 1 + extra}
            entries.append({"url": name, "meta": meta})
        self.put(key(day, f"{prefix}manifest"), redshift(*entries, author=author))

    def test_redshift_counts_the_header_line(self):
        self.unload(1, "", ["a", "b"], [])
        self.json("run")
        self.assertEqual((self.state(1), self.ids()), ("complete", ["a", "b"]))

        # A row is missing: from a CSV file, and from a file that has no header.
        self.unload(4, "", ["c"], extra=1)
        self.put(key(3), A)
        self.manifest(3, redshift({"url": "a.json", "meta": {"record_count": 3}}, author=AUTHOR))
        failed = sorted(key for key, _ in self.failures())
        self.assertEqual(failed, [key(3), key(4, "0000_part_00")])

    def test_no_other_author_may_count_the_header_line(self):
        self.unload(1, "", ["a"], author={"name": "Vendor"})
        self.assertIn("row count as 2, but it has 1", self.failures()[0][1])

    def test_a_manifest_whose_name_starts_with_the_prefix_of_an_unload(self):
        self.configure(source={"manifest": "*manifest"})
        self.unload(1, "orders_0801_", ["a"])
        self.unload(1, "refunds_0801_", ["b"])
        self.unload(4, "orders_0804_", ["c"], ["d"])
        self.put(key(3), A)
        (self.root / "exports" / key(4, "orders_0804_0001_part_00")).rename(self.root / "late")
        self.assertEqual(self.json("run")["warnings"], [])
        self.assertEqual([self.state(day) for day in [1, 3, 4]], ["complete", "open", "open"])
        (self.root / "late").rename(self.root / "exports" / key(4, "orders_0804_0001_part_00"))
        self.json("run")
        self.assertEqual(self.state(4), "complete")
        self.assertEqual(self.ids(), ["a", "a1", "a2", "b", "c", "d"])

        self.configure(source={"manifest": "*"})
        self.assertIn("source.manifest", self.json("run", exits=2)["error"])

    def test_a_mismatch_is_named_and_clears_when_mended(self):
        self.put(key(1), A)
        self.put(key(4), B)
        own = key(1, "manifest")
        cases = [
            ("a.json 7", key(1), f"7 bytes, but it has {len(A)}"),
            ("a.json - - 3", key(1), "row count as 3, but it has 2"),
            (f"{'0' * 32}  a.json", key(1), f"{'0' * 32}, but it is {MD5}"),
            (f"a.json {'f' * 64}", key(1), f"{'f' * 64}, but it is {SHA256}"),
            (redshift({"url": "a.json", "meta": {"record_count": 5}}), key(1), "as 5, but"),
            ("a.json\nb.json", key(1, "b.json"), "has not arrived"),
            ("../../secret.json", own, "../../secret.json, which is outside source.url"),
            ("s3://u:p@other/a?sig=x", own, " s3://other/a, which is outside source.url"),
            ("s3n://id:se/cret@other/a", own, " s3n://other/a, which is outside source.url"),
            (f"../{key(4)}", own, "outside partition 2025-08-01"),
            (redshift({"url": "a.json"})[:-14], own, "damaged: the JSON is cut short"),
            (redshift({"url": "a.json"}, 7), own, "entry 2: it has no url"),
            (redshift({"url": "a.json", "meta": {"content_length": -1}}), own, "whole number"),
            ('{"files": []}', own, 'no array "entries"'),
            ("[]", own, 'no array "entries"'),
            (f"a.json\n{'0' * 40}  a.json", own, "line 2"),
            (f"a.json {MD5}-3", own, "nor an MD5 or SHA-256"),
            (b"\x1f\x8b\x08\x00", own, "not text"),
            (b"", own, "it is empty"),
        ]
        for content, failed, reason in cases:
            with self.subTest(content):
                self.manifest(1, content)
                [found] = self.failures()
                self.assertEqual(found[0], failed)
                self.assertIn(reason, found[1])
                self.assertEqual(self.json("run", exits=1)["bytes_read"], 0)
        self.assertEqual([f["key"] for f in self.json("rejects")["failed"]], [own])
        self.manifest(1, f"{hashlib.md5(B).hexdigest()}  a.json")
        self.assertEqual(len(self.failures()), 1)
        self.put(key(1), B)
        self.json("run")
        self.assertEqual(self.state(1), "complete")

    def test_a_dismissal_accepts_one_mismatch(self):
        self.put(key(1), A)
        self.manifest(1, f"a.json {'0' * 32}\nb.json\n")
        self.assertEqual(len(self.failures()), 2)
        self.text("rejects", "--dismiss", key(1))
        self.assertEqual([failed for failed, _ in self.failures()], [key(1, "b.json")])
        self.text("rejects", "--dismiss", key(1, "b.json"))
        self.json("run")
        self.assertEqual(self.state(1), "complete")
        self.put(key(1), B)
        self.assertEqual([failed for failed, _ in self.failures("--date", "2025-08-01")], [key(1)])

    def test_many_mismatches_are_counted_and_dismissed_by_label(self):
        self.manifest(1, "".join(f"{i}.json\n" for i in range(130)))
        found = self.failures()
        self.assertEqual(len(found), 101)
        self.assertIn("30 more", found[-1][1])
        self.text("rejects", "--dismiss", "2025-08-01")
        self.json("run")

    def test_an_object_that_is_not_named_is_loaded_with_a_warning(self):
        self.put(key(4), A)
        self.put(key(4, "b.json"), B)
        self.manifest(4, "a.json")
        [warning] = self.json("run")["warnings"]
        self.assertIn(key(4, "b.json"), warning)
        self.assertEqual((self.state(4), self.ids()), ("complete", ["a1", "a2", "b1"]))

    def test_the_sweep_sees_a_changed_manifest_and_forgives_retention(self):
        self.configure(source={"sweep": 50})
        for day in [1, 2]:
            self.put(key(day), A)
            self.manifest(day, f"{MD5}  a.json")
        self.json("run")
        shutil.rmtree(self.root / "exports" / key(2, ""))
        self.manifest(1, "a.json 1")
        self.assertEqual([failed for failed, _ in self.failures()], [key(1)])
        self.assertEqual(self.state(2), "complete")
        self.configure(source={"manifest": "", "exclude": ["manifest"]})
        self.json("run")
        self.assertEqual(self.state(1), "complete")

    def test_each_folder_needs_its_own(self):
        for layout in [
            "{*}/dt={YYYY}-{MM}-{DD}/",
            "dt={YYYY}-{MM}-{DD}/{*}/",
            "{*}_{YYYY}-{MM}-{DD}/",
        ]:
            with self.subTest(layout):
                self.setUp()
                self.configure(source={"layout": layout, "sweep": 50})
                folder = layout.replace("{YYYY}-{MM}-{DD}", "2025-08-01")
                east, west = (folder.replace("{*}", name) for name in ["east", "west"])
                self.put(east + "a.json", A)
                self.put(west + "b.json", B)
                self.put(east + "manifest", b"a.json")
                self.json("run")
                self.assertEqual(self.state(1), "open")
                self.put(west + "manifest", b"")
                self.assertEqual([key for key, _ in self.failures()], [west + "manifest"])
                self.put(folder.replace("{*}", "central") + "manifest", b"")  # It has no data.
                self.put(west + "manifest", b"b.json")
                if self.json("run")["full_scan"]:  # It cannot list the partition once more.
                    self.assertEqual(self.state(1), "open")
                    self.json("run")
                self.assertEqual(self.state(1), "complete")
                self.put(folder.replace("{*}", "north") + "manifest", b"c.json")
                self.assertIn("has not arrived", self.failures()[0][1])

    def test_a_marker_is_needed_too_if_it_is_set(self):
        self.configure(source={"marker": "_SUCCESS"})
        self.put(key(4), A)
        self.manifest(4, "a.json")
        self.json("run")
        self.assertEqual(self.state(4), "open")
        self.put(key(4, "_SUCCESS"), b"")
        self.json("run")
        self.assertEqual(self.state(4), "complete")

    def test_the_setting_is_a_file_name(self):
        self.configure(source={"manifest": "meta/manifest"})
        self.assertIn("source.manifest", self.json("run", exits=2)["error"])
