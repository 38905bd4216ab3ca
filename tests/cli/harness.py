"""A scratch export, pipeline file and warehouse, driven through the built command."""

import contextlib
import json
import os
import socket
import sqlite3
import subprocess
import tempfile
import unittest
from pathlib import Path

COMMAND = os.environ["PARTINGEST"]
NOW = "2025-08-04T12:00:00Z"
TIMEOUT = 120
SANITIZED = "ASAN_OPTIONS" in os.environ or "TSAN_OPTIONS" in os.environ

# No test may reach a metadata service or pick up the machine's own credentials.
HOLDER = socket.socket()  # Bound and never listening, so it refuses every connection.
HOLDER.bind(("127.0.0.1", 0))
DEAD_END = f"127.0.0.1:{HOLDER.getsockname()[1]}"
ENV = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("AWS_", "AZURE_", "CLOUD_STORAGE_", "GOOGLE_", "PG"))
} | {
    "GCE_METADATA_ROOT": DEAD_END,
    "PUBSUB_EMULATOR_HOST": DEAD_END,
    "CLOUD_STORAGE_EMULATOR_ENDPOINT": f"http://{DEAD_END}",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_REGION": "us-east-1",
    "AWS_ACCESS_KEY_ID": "minioadmin",
    "AWS_SECRET_ACCESS_KEY": "minioadmin",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
}


def events(*ids, status="sent", **more):
    return "".join(json.dumps({"id": id, "status": status, **more}) + "\n" for id in ids).encode()


def key(day, name="a.json"):
    return f"event_date=2025-08-{day:02}/{name}"


class CommandTest(unittest.TestCase):
    def setUp(self):
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (self.root / "exports").mkdir()
        self.settings = {
            "name": "deliveries",
            "source": {
                "url": "exports",
                "layout": "event_date={YYYY}-{MM}-{DD}/",
                "lateness": "1d",
                "sweep": 0,
            },
            "records": {"id": "id", "columns": [{"name": "status", "type": "string"}]},
            "sink": {"url": "sqlite:warehouse.db"},
        }
        self.configure()

    def configure(self, **sections):
        for section, changes in sections.items():
            self.settings.setdefault(section, {}).update(changes)
        (self.root / "pipeline.json").write_text(json.dumps(self.settings))

    def put(self, key, data):
        path = self.root / "exports" / key
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)

    def start(self, *words, **options):
        """Starts the command, and makes sure that it does not outlive the test."""
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "env": ENV} | options
        process = subprocess.Popen([COMMAND, *words], cwd=self.root, encoding="utf-8", **options)
        self.enterContext(process)
        self.addCleanup(process.kill)
        return process

    def finish(self, process, exits):
        """Returns stdout and stderr, which must be valid UTF-8."""
        out, err = process.communicate(timeout=TIMEOUT)
        self.assertEqual(process.returncode, exits, err)
        return out, err

    def call(self, *words, exits=0, **options):
        return self.finish(self.start(*words, **options), exits)

    def on_pipeline(self, command, *words, exits=0, **options):
        return self.call(command, "pipeline.json", "--now", NOW, *words, exits=exits, **options)

    def text(self, command, *words, exits=0):
        return self.on_pipeline(command, *words, exits=exits)[0]

    def json(self, command, *words, exits=0):
        return json.loads(self.text(command, "--json", *words, exits=exits))

    def sql(self, query, file="warehouse.db"):
        with contextlib.closing(sqlite3.connect(self.root / file)) as db, db:
            return db.execute(query).fetchall()

    def ids(self):
        return [id for (id,) in self.sql("SELECT _id FROM deliveries ORDER BY _id")]
