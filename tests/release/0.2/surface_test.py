"""The command and the Python package still offer all that release 0.2 did.

This plays the scenes of release 0.1 and some of its own, and compares them with surface.json. That
list came from running this file with --record, in the environment that CMakeLists.txt gives it.
"""

import inspect
import json
import sys
import unittest
from pathlib import Path

import command_test as earlier
from harness import events, key

import partingest

earlier.FROZEN = Path(__file__).with_name("surface.json")

NEW_SETTINGS = {
    "source": {"min_objects": 1, "sweep_every": "7d"},
    "records": {
        "path": "recipients",
        "keep_if": {"channel": ["email", "sms"]},
        "drop_if": [{"is_test": True}, {"id": None}],
        "omit": ["phone"],
        "hash_key": "sixteen letters.",
        "on_mismatch": "rest",
        "evolve": True,
        "json": {"lenient": True},
        "members": ["*.json"],
        "time": "at",
        "time_format": "epoch_ms",
        "columns": [
            {"name": "email", "from": "address", "hash": "hmac-sha256"},
            {"name": "name", "hash": "sha256"},
            {"name": "message", "from_document": "id"},
            {"name": "tag", "from": "tags.0"},
        ],
    },
}
NEW_CSV_SETTINGS = {
    "delimiter": "||",
    "escape": "\\",
    "skip_footer": 1,
    "thousands": ",",
    "short_rows": "null",
    "long_rows": "rest",
    "encoding": "koi8-r",
    "header": False,
    "names": ["id", "count", "status"],
}


def parameters(function):
    """Yields each way in which a caller can give an argument, or leave it out."""
    for place, each in enumerate(inspect.signature(function).parameters.values()):
        if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD):
            yield f"{each.name} at {place}"
        if each.kind is not each.POSITIONAL_ONLY:
            yield each.name
        if each.default is not each.empty:
            yield f"{each.name} is optional"


class SurfaceTest(earlier.CommandSurfaceTest):
    def test_json_documents_of_new_commands(self):
        self.configure(records={"columns": [{"name": "count", "type": "int64"}]})
        self.deliver(1, "a.json", "a", "b", count=1)
        self.deliver(2, "a.json", "c", count=2, added="x")
        self.json("run")
        self.see_json("drift")
        self.configure(records={"columns": [{"name": "count"}], "hash_key": 16 * "k"})
        self.see_json("migrate")
        self.see_json("erase", "--column", "_id", "--value", "a")
        self.see_json("retract", key(2, "a.json"))

        self.configure(source={"url": "s3://vendor/exports/"})
        ages = ["--cool", "30d", "--archive", "180d", "--expire", "7y"]
        advice = self.json("lifecycle", *ages)
        self.see("lifecycle", earlier.fields(advice))
        (self.root / "rules.json").write_text(json.dumps(advice["rules"]))
        self.see_json("lifecycle", "--rules", "rules.json", "--backfill", "1y", exits=1)
        self.assert_nothing_lost("new json")

    def test_a_file_with_the_new_settings_loads(self):
        self.configure(**NEW_SETTINGS)
        wanted = {"id": "a", "channel": "sms", "at": 1754042400000, "tags": ["t"], "more": 1}
        others = [{"id": "b", "channel": "push"}, wanted | {"id": "c", "is_test": True}]
        self.put(key(4), json.dumps({"id": "m", "recipients": [wanted, *others]}).encode())
        self.json("run")
        rows = self.sql("SELECT _id, message, tag, more FROM deliveries")
        self.assertEqual(rows, [("a", "m", "t", 1)])

    def test_a_file_with_the_new_csv_settings_loads(self):
        columns = [{"name": "count", "type": "int64"}, {"name": "status"}]
        self.configure(records={"csv": NEW_CSV_SETTINGS, "time": None, "columns": columns})
        self.put(key(4, "a.csv"), b"a||1,000||\xc4\\||\nb||2\nTotal\n")
        self.json("run")
        rows = self.sql("SELECT _id, count, status FROM deliveries ORDER BY _id")
        self.assertEqual(rows, [("a", 1000, "\N{CYRILLIC SMALL LETTER DE}||"), ("b", 2, None)])

    def test_a_file_that_extends_another_loads(self):
        self.configure(source={"latest": "file"}, sink={"mode": "replace"})
        self.configure(records={"time": None, "rest": False})
        (self.root / "pipeline.json").rename(self.root / "base.json")
        (self.root / "pipeline.json").write_text('{"extends": "base.json"}')
        self.put(key(4), events("a", more=1))
        self.json("run")
        self.assertEqual(self.sql("SELECT _id, _rest FROM deliveries"), [("a", None)])

    def test_the_python_package(self):
        classes = inspect.getmembers(partingest.results, inspect.isclass)
        named = {f"results.{n}": each for n, each in classes if "partingest" in each.__module__}
        for name, each in (named | {n: getattr(partingest, n) for n in partingest.__all__}).items():
            if inspect.isfunction(each):
                self.see(name, parameters(each))
            elif inspect.isclass(each):
                self.see(name, [f"is a {base.__name__}" for base in each.__mro__[1:-1]])
                members = [*inspect.get_annotations(each), *vars(each)]
                self.see(name, [member for member in members if not member.startswith("_")])
                for member, function in vars(each).items():
                    public = not member.startswith("_") or (member, name) == (
                        "__init__",
                        "Pipeline",
                    )
                    if public and inspect.isfunction(function):
                        self.see(f"{name}.{member}", parameters(function))
        self.assert_nothing_lost("python")


if __name__ == "__main__":
    if sys.argv[1:] != ["--record"]:
        sys.exit("run this with unittest, or pass --record to rewrite surface.json")
    SurfaceTest.recording = {}
    if unittest.main(argv=sys.argv[:1], exit=False).result.wasSuccessful():
        text = json.dumps(SurfaceTest.recording, indent=1, sort_keys=True)
        earlier.FROZEN.write_text(text + "\n")
