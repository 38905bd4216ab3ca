"""The command still offers all that release 0.1 did.

command.json lists that release's commands, flags, metrics, and JSON fields with their types. A test
fails when one of them is missing today, so additions pass. The list came from the released command:

    PARTINGEST=RELEASED_COMMAND PARTINGEST_HAS_DELTA=1 PYTHONPATH=../../cli \\
        python3 command_test.py --record
"""

import gzip
import hashlib
import json
import os
import re
import signal
import sys
import time
import unittest
from pathlib import Path

from harness import NOW, TIMEOUT, CommandTest, events, key

FROZEN = Path(__file__).with_name("command.json")
HAS_DELTA = os.environ.get("PARTINGEST_HAS_DELTA") == "1"
TYPES = {
    dict: "object",
    list: "array",
    str: "string",
    bool: "boolean",
    int: "number",
    float: "number",
    type(None): "null",
}
TRUNCATED = gzip.compress(events("x"))[:-9]
RANGE = ("--from", "2025-08-01", "--to", "2025-08-03")

EVERY_SETTING = {
    "name": "deliveries",
    "source": {
        "url": "exports",
        "options": {},
        "layout": "event_date={YYYY}-{MM}-{DD}/",
        "timezone": "Europe/Paris",
        "partitioned_by": "event",
        "start": "2025-08-01",
        "end": "2025-08-31",
        "lateness": "1d12h",
        "sweep": 2,
        "retention": "520w",
        "marker": "_SUCCESS",
        "include": ["*.json"],
        "exclude": "*.tmp",
    },
    "records": {
        "format": "json",
        "path": "Records",
        "id": ["id"],
        "time": "at",
        "time_format": "%d/%m/%Y",
        "order_by": "due",
        "max_rejected": 0.5,
        "columns": [
            {"name": "state", "type": "string", "from": "status", "required": True},
            {"name": "day", "from_key": "event_date"},
            {"name": "due", "type": "date", "format": "%d.%m.%Y"},
            *(
                {"name": name, "type": name}
                for name in ["int64", "double", "bool", "timestamp", "json"]
            ),
            {"name": "price", "type": "decimal(12,2)"},
        ],
    },
    "sink": {"url": "sqlite:warehouse.db", "table": "every", "mode": "merge", "options": {}},
    "ledger": {"url": "sqlite:ledger.db"},
    "limits": {
        "memory": "64MiB",
        "temp_dir": ".",
        "threads": 1,
        "requests": 2,
        "record_size": 65536,
        "nesting": 9,
        "columns": 99,
        "expansion": 99,
        "lease": "90s",
    },
}
EVERY_CSV_SETTING = {
    "delimiter": ";",
    "header": False,
    "names": ["id", "price", "status"],
    "skip_lines": 1,
    "null": ["-"],
    "quoting": False,
    "encoding": "latin-1",
    "decimal_comma": True,
}


def fields(value, path=""):
    """Yields a line such as ".items[].bytes: number" for everything in a JSON value."""
    if path:
        yield f"{path}: {TYPES[type(value)]}"
    if isinstance(value, dict):
        for name, member in value.items():
            yield from fields(member, f"{path}.{name}")
    elif isinstance(value, list):
        for element in value:
            yield from fields(element, f"{path}[]")


def flags(usage):
    """Yields each flag of a help text, with "VALUE" or each of its choices if it takes a value."""
    for names, value in re.findall(r"^  ((?:-\w, )?--[\w-]+)(?: (\S+))?", usage, re.MULTILINE):
        values = value.split("|") if "|" in value else ["VALUE" if value else ""]
        yield from (f"{name} {each}".strip() for name in names.split(", ") for each in values)


class CommandSurfaceTest(CommandTest):
    maxDiff = None
    recording = None  # A dict while command.json is being written.

    def setUp(self):
        super().setUp()
        self.seen = {}
        self.configure(records={"time": "at"})

    def see(self, heading, lines):
        self.seen.setdefault(heading, set()).update(lines)

    def see_json(self, command, *words, exits=0):
        self.see(command, fields(self.json(command, *words, exits=exits)))

    def assert_nothing_lost(self, section):
        if self.recording is not None:
            self.recording[section] = {name: sorted(lines) for name, lines in self.seen.items()}
            return
        lost = [
            f"{heading} {line}"
            for heading, lines in json.loads(FROZEN.read_text())[section].items()
            for line in lines
            if line not in self.seen.get(heading, ())
        ]
        self.assertEqual(lost, [])

    def deliver(self, day, name, *ids, **more):
        self.put(key(day, name), events(*ids, at=f"2025-08-{day:02}T10:00:00Z", **more))

    def load_a_troubled_export(self):
        """Leaves a reject, a failure, and late and changed objects, so that few lists are empty."""
        self.deliver(1, "a.json", "a", "b", extra=1)
        self.deliver(2, "a.json", "c")
        self.put("event_date=2025-07-30/a.json", events("early", at="2025-07-30"))
        self.see_json("plan")
        self.see_json("run")
        self.put(key(2, "reject.json"), b'{"id": "\xff"}\n' + events("r", at="2025-08-02"))
        self.put(key(3, "cut.json.gz"), TRUNCATED)
        self.put(key(3, os.fsdecode(b"\xff.json.gz")), TRUNCATED)
        for command, words in {
            "run": ["--date", "2025-08"],
            "backfill": RANGE,
            "reconcile": [],
        }.items():
            self.deliver(1, f"{command}.json", command, extra=1)
            self.deliver(2, "a.json", "c", status=command)
            self.see_json(command, *words, exits=1)

    def test_commands_and_flags(self):
        listing = self.call("--help")[0].split("Commands:\n")[1].split("\n\n")[0]
        for command in re.findall(r"^  (\w+)", listing, re.MULTILINE):
            self.see(command, flags(self.call(command, "--help")[0]))
        self.assert_nothing_lost("flags")

    def test_flags_that_the_help_does_not_list(self):
        for words in [["-h"], ["help"], ["help", "run"], ["run", "-h"]]:
            self.assertIn("--json", self.call(*words)[0])
        self.assertRegex(self.call("--version")[0], r"^partingest \d")

    def test_metrics(self):
        self.load_a_troubled_export()
        self.seen.clear()
        text = self.text("metrics")
        for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", text, re.MULTILINE):
            self.see(name, [kind])
        for name, labels in re.findall(r"^(\w+)\{(.*)\}", text, re.MULTILINE):
            self.see(name, re.findall(r'\w+="[^"]*"', labels))
        self.assert_nothing_lost("metrics")

    def test_json_documents(self):
        self.load_a_troubled_export()
        (self.root / "exports").rename(self.root / "away")
        self.see("error", fields(self.json("run", exits=3)))
        (self.root / "away").rename(self.root / "exports")
        for command in ["status", "rejects", "lateness", "history", "metrics", "cost"]:
            self.see_json(command)
        self.see_json("rejects", "--replay", exits=1)
        self.see_json("report", "--output", "report.html")
        self.see_json("metrics", "--output", "metrics.prom")
        self.see_json("wait", "--date", "2025-08-01", "--timeout", "0s")
        self.see_json("wait", "--date", "2025-08-03", "--timeout", "0s", exits=1)
        self.see_json("cost", "--retention", "30d", "--sweep", "8")
        self.see_json("trace", "a")
        self.see_json("trace", "nobody", exits=1)
        self.see("init", fields(json.loads(self.call("init", "exports", "--json")[0])))
        self.see("demo", fields(json.loads(self.call("demo", "--json")[0])))

        runs = len(self.json("history")["runs"])
        self.deliver(1, "watched.json", "w", extra=1)
        self.deliver(2, "a.json", "c", status="watched")
        watch = self.start("watch", "pipeline.json", "--json", "--now", NOW)
        deadline = time.monotonic() + TIMEOUT
        while len(self.json("history")["runs"]) == runs:
            self.assertIsNone(watch.poll())
            self.assertLess(time.monotonic(), deadline)
        watch.send_signal(signal.SIGTERM)
        self.see("watch", fields(json.loads(self.finish(watch, 143)[0])))

        self.sql("UPDATE deliveries SET status = 'edited' WHERE _id = 'a'")
        self.sql("UPDATE deliveries SET _id = 'z' WHERE _id = 'b'")
        self.deliver(2, "unloaded.json", "u")
        self.put(key(2, "unreadable.json.gz"), TRUNCATED)
        self.see_json("verify", *RANGE, exits=1)
        self.see_json("rejects", "--dismiss", key(3, "cut.json.gz"))
        self.see_json("verify", *RANGE, exits=1)

        new = self.root / "new" / key(1)
        new.parent.mkdir(parents=True)
        new.write_bytes(events("a", "n", status="other", at="2025-08-01T10:00:00Z", added=1))
        new.with_name("cut.json.gz").write_bytes(TRUNCATED)
        source = self.settings["source"] | {"url": "new"}
        (self.root / "new.json").write_text(json.dumps(self.settings | {"source": source}))
        self.see_json("cutover", "new.json", *RANGE, exits=1)

        (self.root / "exports" / key(1)).unlink()
        (self.root / "exports" / key(2, "unreadable.json.gz")).unlink()
        self.put("stray.json", events("s"))
        self.see_json("reconcile", exits=1)
        self.see_json("reconcile", "--inventory", self.write_inventory())
        self.see_json("reset", "--force")
        self.assert_nothing_lost("json")

    def write_inventory(self):
        data = gzip.compress(f'"vendor","{key(2)}"\n'.encode())
        file = {
            "key": "audit/data/one",
            "size": len(data),
            "MD5checksum": hashlib.md5(data).hexdigest(),
        }
        manifest = json.dumps(
            {
                "sourceBucket": "vendor",
                "creationTimestamp": "1754222400000",
                "fileFormat": "CSV",
                "fileSchema": "Bucket, Key",
                "files": [file],
            }
        ).encode()
        for name, content in {
            "data/one": data,
            "day/manifest.json": manifest,
            "day/manifest.checksum": hashlib.md5(manifest).hexdigest().encode(),
        }.items():
            path = self.root / "audit" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        return "audit/day/manifest.json"

    @unittest.skipUnless(HAS_DELTA, "built without Delta Lake")
    def test_json_documents_of_delta_tables(self):
        self.configure(sink={"url": "delta:table", "options": {"compact_after": 0}})
        for name in "ab":
            self.deliver(1, f"{name}.json", name)
            self.json("run", "--date", "2025-08-01")
        self.see_json("compact")
        self.see_json("vacuum", "--retain", "0s", "--force", "--dry-run")
        self.assert_nothing_lost("delta")

    def test_a_file_with_every_setting_loads(self):
        self.configure(**{name: part for name, part in EVERY_SETTING.items() if name != "name"})
        record = {"id": "a", "status": "sent", "at": "01/08/2025", "due": "02.08.2025"}
        self.put(key(1), json.dumps({"Records": [record]}).encode())
        self.json("run")
        rows = self.sql("SELECT _id, state, day, due FROM every")
        self.assertEqual(rows, [("a", "sent", "2025-08-01", "2025-08-02")])

    def test_a_file_with_the_settings_that_exclude_those_loads(self):
        self.put(key(1, "a.csv"), b'title\n"\xe9;1,5;-\n')
        columns = [{"name": "price", "type": "double"}, {"name": "status"}]
        for mode in ["append", "replace"]:
            self.settings["name"] = mode
            self.configure(
                source={"partitioned_by": "arrival"},
                records={
                    "format": "csv",
                    "csv": EVERY_CSV_SETTING,
                    "time": None,
                    "columns": columns,
                },
                sink={"mode": mode},
            )
            self.json("run")
            self.assertEqual(
                self.sql(f'SELECT _id, price, status FROM "{mode}"'), [('"é', 1.5, None)]
            )
        self.configure(source={"manifest": "manifest.json"}, records={"format": "auto"})
        self.assertIn("items", self.json("plan"))


if __name__ == "__main__":
    if sys.argv[1:] != ["--record"]:
        sys.exit("run this with unittest, or pass --record to rewrite command.json")
    CommandSurfaceTest.recording = {}
    if unittest.main(argv=sys.argv[:1], exit=False).result.wasSuccessful():
        FROZEN.write_text(json.dumps(CommandSurfaceTest.recording, indent=1, sort_keys=True) + "\n")
