"""reconcile --inventory, with reports written here, on local files and on MinIO."""

import gzip
import hashlib
import json
import os
import unittest
import urllib.parse
import uuid
from pathlib import Path

import s3_test
from harness import CommandTest, events, key

SCHEMA = "Bucket, Key, VersionId, IsLatest, IsDeleteMarker, Size, ETag"
FOLDER = "audit/vendor/daily/2025-08-03T12-00Z"
FILE = "audit/vendor/daily/data/one"


def row(key, latest="true", deleted="false"):
    return f'"vendor","{urllib.parse.quote_plus(key)}","v","{latest}","{deleted}","1","abc"\n'


def csv(*rows):
    return gzip.compress("".join(rows).encode())


class ReportWriter(CommandTest):
    def write(self, path, data):
        (self.root / path).parent.mkdir(parents=True, exist_ok=True)
        (self.root / path).write_bytes(data)

    def report(self, data, **changes):
        self.write(FILE, data)
        manifest = {
            "sourceBucket": "vendor",
            "creationTimestamp": "1754222400000",
            "fileFormat": "CSV",
            "fileSchema": SCHEMA,
            "files": [
                {"key": FILE, "size": len(data), "MD5checksum": hashlib.md5(data).hexdigest()}
            ],
        }
        text = json.dumps(manifest | changes).encode()
        self.write(f"{FOLDER}/manifest.json", text)
        self.write(f"{FOLDER}/manifest.checksum", hashlib.md5(text).hexdigest().encode() + b"\n")


class InventoryTest(ReportWriter):
    def reconcile(self, *words, exits=0):
        return self.json("reconcile", "--inventory", f"{FOLDER}/manifest.json", *words, exits=exits)

    def test_it_loads_what_was_missed_without_listing(self):
        for name in ["same", "changed", "unlisted"]:
            self.put(key(1, name), events(name))
        self.json("run")
        late = key(1, "a b+é.json")
        self.put(late, events("late"))
        self.put(key(1, "changed"), events("changed", "more"))
        for name in [key(1, "earlier"), key(1, "deleted"), "stray.json"]:
            self.put(name, events("no"))
        named = [
            late,
            late,
            key(1, "same"),
            key(1, "changed"),
            key(1, "gone"),
            "stray.json",
            "gone",
        ]
        old = [row(key(1, "earlier"), latest="false"), row(key(1, "deleted"), deleted="true")]
        self.report(csv(*map(row, named), *old))

        self.assertEqual(self.reconcile("--from", "2025-08-02", "--to", "2025-08-04")["late"], [])
        found = self.reconcile(exits=1)
        self.assertEqual((found["late"], found["changed"]), ([late], [key(1, "changed")]))
        self.assertEqual((found["strays"], found["objects_stray"]), (["stray.json"], 1))
        self.assertEqual((found["list_requests"], found["vanished"]), (0, []))
        self.assertEqual(found["inventory"]["age_seconds"], 24 * 3600)
        self.assertEqual(self.ids(), ["changed", "late", "more", "same", "unlisted"])
        words = ["--inventory", (self.root / FOLDER / "manifest.json").as_uri()]
        self.assertIn("24.0 hours old", self.text("reconcile", *words, exits=1))

    def test_replace_lists_only_what_it_rebuilds(self):
        self.configure(sink={"mode": "replace"})
        self.put(key(1), events("a"))
        self.put(key(2), events("b"))
        self.json("run")
        self.put(key(1, "b.json"), events("c"))
        self.report(
            csv(f"vendor,{key(1, 'b.json')}\n", f"vendor,{key(2)}\n"), fileSchema="Bucket,Key"
        )
        self.assertEqual(self.reconcile()["list_requests"], 1)
        self.assertEqual(self.ids(), ["a", "b", "c"])

    def test_parquet(self):
        for name in ["a+b%20.json", "earlier.json", "deleted.json"]:
            self.put(key(1, name), events(name))
        data = (Path(__file__).parent / "fixtures/inventory.parquet").read_bytes()
        self.report(data, fileFormat="Parquet", fileSchema="message s3.inventory { }")
        process = self.start("reconcile", "pipeline.json", "--inventory", f"{FOLDER}/manifest.json")
        error = process.communicate()[1]
        if "lacks the parquet adapter" in error:
            self.skipTest("the Parquet adapter is not built")
        self.assertEqual(process.returncode, 0, error)
        self.assertEqual(self.ids(), ["a+b%20.json"])

    def test_a_report_that_cannot_be_trusted_loads_nothing(self):
        self.put(key(1), events("a"))
        good = csv(row(key(1)))
        checksum = f"{FOLDER}/manifest.checksum"
        cases = [
            ("no manifest.checksum", 3, (self.root / checksum).unlink),
            ("manifest's MD5", 3, lambda: self.write(checksum, b"0" * 32)),
            ("gives its MD5", 3, lambda: self.write(FILE, good[:4] + b"time" + good[8:])),
            ("gives its size", 3, lambda: self.write(FILE, good[:-1])),
            ("is not there", 3, (self.root / FILE).unlink),
            ("row 2", 3, lambda: self.report(csv(row(key(1)), '"vendor","short"\n'))),
            ("column Key", 3, lambda: self.report(good, fileSchema="Bucket")),
            ("not the manifest.json", 3, lambda: self.report(good, files=[{}])),
            ("XML", 2, lambda: self.report(good, fileFormat="XML")),
        ]
        for reason, exits, spoil in cases:
            with self.subTest(reason):
                self.report(good)
                spoil()
                self.assertIn(reason, self.reconcile(exits=exits)["error"])
                self.assertEqual(self.ids(), [])


@unittest.skipUnless(os.environ.get("PARTINGEST_HAS_S3") == "1", "the S3 adapter is not built")
class S3InventoryTest(ReportWriter):
    upload = s3_test.S3Test.upload

    def write(self, path, data):
        self.upload(f"/{self.bucket}/{path}", data)

    def test_only_another_etag_is_looked_up(self):
        if not s3_test.ENDPOINT:
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up("PARTINGEST_TEST_S3_ENDPOINT is not set: use ./dev test")
        self.bucket = f"cli-{uuid.uuid4().hex}"
        url = f"s3://{self.bucket}"
        self.configure(source={"url": f"{url}/v1", "options": {"endpoint": s3_test.ENDPOINT}})
        self.upload(f"/{self.bucket}")
        self.write(f"v1/{key(1, 'a')}", events("a"))
        self.json("run")
        self.write(f"v1/{key(1, 'b')}", events("b"))
        rows = [f"v1/{key(1, id)},{hashlib.md5(events(id)).hexdigest()}\n" for id in "ab"]
        self.report(csv(*rows), sourceBucket=self.bucket, fileSchema="Key, ETag")
        found = self.json("reconcile", "--inventory", f"{url}/{FOLDER}/manifest.json")
        self.assertEqual((found["list_requests"], found["inventory"]["keys_checked"]), (0, 1))
        self.assertEqual(self.ids(), ["a", "b"])
