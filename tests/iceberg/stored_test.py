"""An Iceberg table as each format version stored it: it opens whole, and loading carries on.

Iceberg's paths are absolute, so the table lives in a bucket of a fixed name. Set
PARTINGEST_STORE_AS=VERSION to add a version; the earlier ones never change.
"""

import os
import shutil
from pathlib import Path

from harness import key
from iceberg_case import MINIO, IcebergCase
from pyarrow import fs

STORED = Path(__file__).parents[1] / "cli/fixtures/stored"
BUCKET = "stored-format"


class StoredTableTest(IcebergCase):
    def setUp(self):
        super().setUp()
        self.minio = fs.S3FileSystem(
            endpoint_override=MINIO["s3.endpoint"],
            region=MINIO["s3.region"],
            access_key=MINIO["s3.access-key-id"],
            secret_key=MINIO["s3.secret-access-key"],
            allow_bucket_creation=True,
        )
        self.minio.create_dir(BUCKET)
        self.minio.delete_dir_contents(BUCKET)
        self.configure(ledger={"url": "sqlite:lake/ledger.db"})
        self.options(warehouse=f"s3://{BUCKET}/tables", endpoint=MINIO["s3.endpoint"])
        (self.root / "lake").mkdir()
        self.deliver(1, "a.json", "corrected", "erased", *(f"kept{n}" for n in range(20)))
        self.deliver(2, "a.json", "retracted")
        for path in (self.root / "exports").rglob("*.json"):
            os.utime(path, (0, 0))

    def store(self, folder):
        self.load()
        self.json("erase", "--column", "_id", "--value", "erased")
        self.json("retract", key(2))
        self.deliver(1, "b.json", "corrected", status="opened")
        self.load()
        shutil.copytree(self.root / "lake", folder, ignore=shutil.ignore_patterns("*-leases"))
        for file in self.minio.get_file_info(fs.FileSelector(BUCKET, recursive=True)):
            if file.is_file:
                (folder / file.path).parent.mkdir(parents=True, exist_ok=True)
                (folder / file.path).write_bytes(self.minio.open_input_stream(file.path).read())

    def test_each_version_opens_and_carries_on(self):
        if version := os.environ.get("PARTINGEST_STORE_AS"):
            self.store(STORED / version / "iceberg")
        stored = sorted(STORED.glob("*/iceberg"))
        self.assertTrue(stored)
        for folder in stored:
            self.setUp()
            for database in folder.glob("*.db"):
                shutil.copy(database, self.root / "lake")
            fs.copy_files(str(folder / BUCKET), BUCKET, destination_filesystem=self.minio)
            self.assertTrue(self.table().inspect.delete_files())
            self.assertEqual(self.json("trace", "corrected")["key"], key(1, "b.json"))
            self.deliver(3, "a.json", "new", "erased")
            self.load()
            self.json("compact")
            others = [row for row in self.statuses() if not row[0].startswith("kept")]
            self.assertEqual(others, [("corrected", "opened"), ("new", "sent")])
            self.assertEqual(len(self.statuses()), 22)
