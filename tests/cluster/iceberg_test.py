"""Trino and ClickHouse read our Iceberg tables, and we go on after Trino has changed them."""

import contextlib
import http.client
import json
import subprocess
import tempfile
import uuid
from pathlib import Path

import s3_test
from engines import ReaderTest
from harness import ENV, key
from peers.clickhouse import ClickHouse
from racing import RANGE, race
from trino import Trino

COLUMNS = [{"name": "status", "type": "string"}, {"name": "amount", "type": "int64"}]
KEYS = (ENV["AWS_ACCESS_KEY_ID"], ENV["AWS_SECRET_ACCESS_KEY"])


class IcebergTest(ReaderTest, s3_test.S3Case):
    trino = clickhouse = port = None
    put = s3_test.CommandTest.put

    @classmethod
    def start_engines(cls, prefix):
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        home = prefix / "opt/trino-server"
        jars = f"{home}/plugin/iceberg/*:{home}/lib/*"
        java = [prefix / "bin/java", "-cp", jars, Path(__file__).with_name("RestCatalog.java")]
        catalog = cls.enterClassContext(subprocess.Popen(java, env=ENV, stdout=subprocess.PIPE))
        cls.addClassCleanup(catalog.kill)
        cls.port = int(catalog.stdout.readline())
        both = {
            "connector.name": "iceberg",
            "iceberg.expire_snapshots.min-retention": "0s",
            "iceberg.remove_orphan_files.min-retention": "0s",
            "hive.s3.endpoint": s3_test.ENDPOINT,
            "hive.s3.path-style-access": "true",
            "hive.s3.aws-access-key": KEYS[0],
            "hive.s3.aws-secret-key": KEYS[1],
        }
        catalogs = {
            "rest": both
            | {
                "iceberg.catalog.type": "rest",
                "iceberg.rest-catalog.uri": f"http://127.0.0.1:{cls.port}",
            },
            "files": both
            | {
                "iceberg.catalog.type": "TESTING_FILE_METASTORE",
                "hive.metastore.catalog.dir": (folder / "metastore").as_uri(),
                "iceberg.register-table-procedure.enabled": "true",
            },
        }
        cls.trino = Trino(prefix, folder, "iceberg", catalogs)
        cls.addClassCleanup(cls.trino.close)
        cls.trino.wait()
        cls.trino.query("CREATE SCHEMA files.lake")
        cls.clickhouse = ClickHouse()
        cls.addClassCleanup(cls.clickhouse.close)

    def setUp(self):
        super().setUp()
        if self.trino is None:
            self.needs("PARTINGEST_TEST_CLICKHOUSE")
            self.start_engines(Path(self.needs("PARTINGEST_TEST_TRINO_PREFIX")))
        self.enterContext(contextlib.chdir(self.root))  # ClickHouse reads only below it.
        self.name = f"t{uuid.uuid4().hex}"
        self.configure(
            source={"url": "exports", "options": {}},
            records={"time": "time", "columns": COLUMNS, "hash_key": 16 * "k"},
        )

    def use(self, catalog, store):
        self.is_rest, options, folder = catalog == "rest", {}, f"file://{self.root}/lake"
        if store == "minio":
            self.upload(f"/{self.bucket}")
            folder, options = f"s3://{self.bucket}/lake", {"endpoint": s3_test.ENDPOINT}
        if self.is_rest:
            sink = {"url": f"iceberg:http://127.0.0.1:{self.port}", "table": f"lake.{self.name}"}
            options["location"] = f"{folder}/{self.name}"
        else:
            sink, options["warehouse"] = {"url": "iceberg:lake"}, folder
        self.configure(sink=sink | {"options": options})

    def newest(self):
        """The metadata file's path, and its bytes if only the catalog's memory has them."""
        if not self.is_rest:
            return self.sql("SELECT metadata_location FROM iceberg_tables", "lake/catalog.db")[0][
                0
            ], None
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port)) as server:
            server.request("GET", f"/v1/namespaces/lake/tables/{self.name}")
            table = json.load(server.getresponse())
        return table["metadata-location"], json.dumps(table["metadata"]).encode()

    def ask(self, sql):
        """What both engines answer, with {} for the table."""
        path, metadata = self.newest()
        folder, _, file = path.rpartition("/metadata/")
        table = f"rest.lake.{self.name}"
        if not self.is_rest:
            name = f"t{uuid.uuid4().hex}"
            self.trino.query(
                f"CALL files.system.register_table('lake', '{name}', '{folder}', '{file}')"
            )
            table = f"files.lake.{name}"
        elif path.startswith("s3:"):
            self.upload(path.removeprefix("s3:/"), metadata)
        else:
            Path(path.removeprefix("file://")).write_bytes(metadata)
        rows = sorted(self.trino.query(sql.format(table)))
        settings = f"SETTINGS iceberg_metadata_file_path = 'metadata/{file}'"
        if path.startswith("s3:"):
            url = f"{s3_test.ENDPOINT}/{folder[5:]}"
            table = f"icebergS3('{url}', '{KEYS[0]}', '{KEYS[1]}', {settings})"
        else:
            table = f"icebergLocal('{folder[7:]}', {settings})"
        lines = self.clickhouse.query(sql.format(table)).splitlines()
        self.assertEqual(sorted(map(json.loads, lines)), rows, sql)
        return rows

    def statuses(self):
        return [tuple(row) for row in self.ask("SELECT _id, status FROM {}")]

    def check(self):
        rows = sorted(self.expected.values())
        self.assertEqual(self.ask("SELECT _id, status, amount, dt FROM {}"), rows)
        self.assertEqual(self.ask("SELECT count(*) FROM {}"), [[len(rows)]])
        late = [[row[0]] for row in rows if row[2] > 2 and row[3] == "2025-08-02"]
        self.assertEqual(
            self.ask("SELECT _id FROM {} WHERE amount > 2 AND dt = DATE '2025-08-02'"), late
        )

    def live_through(self):
        self.deliver(1, range(300), "sent")
        self.deliver(2, range(70_000), "sent")
        self.deliver(1, [7], "bounced")
        self.deliver(2, range(5, 70_000, 997), "opened")
        self.check()
        for number in range(10):
            self.deliver(2, [number, 70_000 + number], "clicked")
        self.check()
        self.json("erase", "--column", "_id", "--value", "2-1002")
        del self.expected["2-1002"]
        self.json("compact")
        self.deliver(2, [50], "unsubscribed")
        self.assertGreater(self.json("vacuum", "--retain", "0s", "--force")["files"], 0)
        self.check()

    def test_the_embedded_catalog_with_local_files(self):
        self.use("embedded", "local")
        self.live_through()
        self.configure(records={"columns": [COLUMNS[0], {"name": "amount", "type": "string"}]})
        self.json("migrate")
        self.assertEqual(self.ask("SELECT amount FROM {} WHERE _id = '1-7'"), [["3"]])

    def test_the_rest_catalog_on_minio(self):
        self.use("rest", "minio")
        self.live_through()

    def test_racing_workers_with_local_files(self):
        self.use("rest", "local")
        race(self, lambda: self.newest()[0])

    def test_racing_workers_on_minio(self):
        self.use("rest", "minio")
        race(self, lambda: self.newest()[0])

    def test_after_trino_has_deleted_optimised_and_expired(self):
        self.use("rest", "local")
        table = f"rest.lake.{self.name}"
        self.deliver(1, range(100), "sent")
        self.deliver(1, range(100, 200), "sent")
        self.deliver(1, [1], "bounced")
        self.json("erase", "--column", "_id", "--value", "1-199")
        self.trino.query(f"DELETE FROM {table} WHERE _id IN ('1-2', '1-3', '1-150')")
        for id in ("1-199", "1-2", "1-3", "1-150"):
            del self.expected[id]
        self.deliver(1, [3, 4, 151], "opened")
        self.check()

        self.trino.query(f"ALTER TABLE {table} EXECUTE optimize")
        self.trino.query(f"DELETE FROM {table} WHERE _id = '1-9'")
        del self.expected["1-9"]
        for upkeep in ("expire_snapshots", "remove_orphan_files"):
            self.trino.query(f"ALTER TABLE {table} EXECUTE {upkeep}(retention_threshold => '0s')")
        self.assertEqual(len(json.loads(self.newest()[1])["snapshots"]), 1)
        self.assertEqual(self.json("run")["objects_ingested"], 0)
        self.deliver(1, [5, 199, 300], "clicked")
        del self.expected["1-199"]
        self.check()
        self.json("compact")
        self.json("vacuum", "--retain", "0s", "--force")
        self.check()
        self.assertEqual(self.json("trace", "1-5")["key"], key(4, "005.json"))

    def test_trinos_rollback_and_replace_are_noticed(self):
        self.use("rest", "local")
        table = f"rest.lake.{self.name}"
        self.deliver(1, [1], "sent")
        first = json.loads(self.newest()[1])["current-snapshot-id"]
        self.deliver(2, [2], "sent")
        location = self.settings["sink"]["options"]["location"]
        for sql in (
            f"CALL rest.system.rollback_to_snapshot('lake', '{self.name}', {first})",
            f"CREATE OR REPLACE TABLE {table} WITH (partitioning = ARRAY['dt'], "
            f"location = '{location}') AS SELECT * FROM {table} WHERE _id = '1-1'",
        ):
            self.trino.query(sql)
            self.assertIn("rolled back or replaced", self.json("run", exits=2)["error"])
            self.json("reset", "--force")
            self.json("run")
            self.check()
            self.assertTrue(self.json("verify", *RANGE)["ok"])
