"""An Iceberg table that the command loads, as pyiceberg reads and changes it."""

import os
import uuid

import s3_test
from harness import ENV, events, key
from racing import RANGE

# The package's own S3 client must keep off metadata addresses too.
os.environ.update({name: value for name, value in ENV.items() if name.startswith("AWS_")})

from pyiceberg.catalog.sql import SqlCatalog

MINIO = {
    "s3.endpoint": s3_test.ENDPOINT,
    "s3.region": ENV["AWS_REGION"],
    "s3.access-key-id": ENV["AWS_ACCESS_KEY_ID"],
    "s3.secret-access-key": ENV["AWS_SECRET_ACCESS_KEY"],
}


def at(day):
    return f"2025-08-{day:02}T10:00:00Z"


class IcebergCase(s3_test.S3Case):
    """The export is local, and MinIO is there for the table."""

    put = s3_test.CommandTest.put

    def setUp(self):
        super().setUp()
        self.configure(
            source={"url": "exports", "options": {}},
            records={"time": "time", "hash_key": 16 * "k"},
            sink={"url": "iceberg:lake", "options": {}},
        )

    def options(self, **options):
        self.settings["sink"]["options"].update(options)
        self.configure()

    def new_bucket(self):
        bucket = f"lake-{uuid.uuid4().hex}"
        self.upload(f"/{bucket}")
        return f"s3://{bucket}/tables"

    def catalog(self, **properties):
        uri = f"sqlite:///{self.root}/lake/catalog.db"
        catalog = SqlCatalog("partingest", uri=uri, **MINIO, **properties)
        self.addCleanup(catalog.close)
        return catalog

    def table(self):
        return self.catalog().load_table("default.deliveries")

    def rows(self, *columns, where="true"):
        scan = self.table().scan(where, selected_fields=columns)
        return sorted(tuple(row[name] for name in columns) for row in scan.to_arrow().to_pylist())

    def statuses(self):
        return self.rows("_id", "status")

    def deliver(self, day, name, *ids, status="sent", event_day=None):
        self.put(key(day, name), events(*ids, status=status, time=at(event_day or day)))

    def load(self, exits=0):
        return self.json("backfill", *RANGE, exits=exits)

    def declare(self, **types):
        columns = [{"name": name, "type": type} for name, type in types.items()]
        self.configure(records={"columns": columns})
