"""Each call, beside the command's answer to the same question."""

import contextlib
import http.client
import json
import os
import pickle
import typing
import urllib.parse
import uuid
from datetime import date, datetime, timedelta
from pathlib import Path

import write_results
from harness import DEAD_END, TIMEOUT, events, key
from package import NOW, PackageTest
from s3_test import signed_headers

import partingest
from partingest import results

DAYS = ("2025-08-01", "2025-08-02")
RANGE = ("--from", DAYS[0], "--to", DAYS[1])
BAD = key(2, "bad.json.gz")


class CallsTest(PackageTest):
    def setUp(self):
        super().setUp()
        self.put(key(1), events("a", "b", at="2025-08-01T10:00:00Z"))
        self.put(key(2), events("c", at="2025-08-02T10:00:00Z", channel="sms"))

    def assert_typed(self, value, kind):
        if typing.get_origin(kind) is list:
            for item in value:
                self.assert_typed(item, kind.__args__[0])
        elif typing.get_origin(kind) is dict:
            self.assertIsInstance(value, dict)
        elif type(None) in typing.get_args(kind):
            if value is not None:
                self.assert_typed(value, kind.__args__[0])
        else:
            self.assertIs(type(value), kind)
            if kind.__module__ == results.__name__:
                hints = typing.get_type_hints(kind)
                self.assertLessEqual(set(value.to_dict()), {name.rstrip("_") for name in hints})
                for name in hints.keys() - {"_document"}:
                    self.assert_typed(getattr(value, name), hints[name])

    def assert_as_command(self, result, *words, exits=0):
        self.assert_typed(result, type(result))
        self.assertEqual(result.to_dict(), self.json(*words, exits=exits))

    def test_the_classes_are_those_of_the_librarys_json(self):
        written = Path(results.__file__).read_text()
        self.assertEqual(written, write_results.module_text(), write_results.__doc__)

    def test_a_run_loads_once_and_reports_as_the_command_does(self):
        pipeline = self.pipeline()
        report = pipeline.run(now=NOW)
        self.assertEqual((report.records_read, self.ids()), (3, ["a", "b", "c"]))
        self.assertEqual(report.undeclared_fields, {"at": 3, "channel": 1})
        self.assertEqual(pipeline.run(now=NOW).records_read, 0)
        self.assertEqual(pickle.loads(pickle.dumps(report)), report)
        self.assertIn("records_read=3", repr(report))
        self.assert_typed(report, results.Report)
        self.configure(sink={"url": "sqlite:other.db"})
        timeless = {"elapsed_seconds": 0}
        self.assertEqual(report.to_dict() | timeless, self.json("run") | timeless)

    def test_what_only_reads_agrees_with_the_command(self):
        self.configure(records={"time": "at"})
        self.put(BAD, b"\x1f\x8b\x08 cut short")
        self.put(key(1, "odd.json"), events("d", at="2025-08-01T11:00:00Z") + b'{"id": "\xff"}\n')
        pipeline = self.pipeline()
        plan = pipeline.plan(*DAYS, work_items=2, now=NOW)
        self.assertEqual([item.from_ for item in plan.work], list(DAYS))
        self.assert_as_command(plan, "plan", *RANGE, "--work-items", "2")
        self.assertEqual([failure.key for failure in pipeline.run(now=NOW).failures], [BAD])

        status = pipeline.status(date(2025, 8, 1), now=NOW)
        self.assertEqual([day.state for day in status.days], ["complete"])
        self.assertIsInstance(status.partitions[0].changed_at, datetime)
        self.assert_as_command(status, "status", "--date", DAYS[0])
        self.assert_as_command(
            pipeline.status(changed_since=1, now=NOW), "status", "--changed-since", "1"
        )
        self.assert_as_command(pipeline.wait(DAYS[0]), "wait", "--date", DAYS[0])
        waited = pipeline.wait(DAYS[1], timeout=timedelta(0))
        self.assert_as_command(waited, "wait", "--date", DAYS[1], "--timeout", "0s", exits=1)
        self.assert_as_command(pipeline.verify(*DAYS, now=NOW), "verify", *RANGE, exits=1)
        self.assert_as_command(pipeline.trace("a"), "trace", "a")
        self.assert_as_command(pipeline.rejects(), "rejects")
        self.assertIsNotNone(pipeline.rejects().rejects[0].raw_base64)
        self.assert_as_command(pipeline.history(), "history")
        self.assert_as_command(pipeline.lateness(), "lateness")
        self.assert_as_command(pipeline.metrics(now=NOW), "metrics")
        self.assert_as_command(pipeline.drift(), "drift")
        self.assertIn("deliveries", pipeline.report_page(now=NOW))

    def test_advice(self):
        pipeline = self.pipeline()
        cost = pipeline.cost(interval="2h", now=NOW)
        self.assert_typed(cost, results.CostForecast)
        self.assertEqual((cost.workload.interval_seconds, cost.workload.objects), (7200, 2))
        self.configure(
            source={"url": "s3://vendor/", "options": {"endpoint": f"http://{DEAD_END}"}}
        )
        advice = self.pipeline().lifecycle(expire="90d", now=NOW)
        self.assert_as_command(advice, "lifecycle", "--expire", "90d")
        checked = self.pipeline().lifecycle(rules=advice.rules, now=NOW)
        self.assertEqual((checked.rules, checked.retention), (None, advice.retention))

    def test_cutover(self):
        self.configure(records={"time": "at"})
        old = self.pipeline()
        new = partingest.Pipeline(
            self.settings | {"name": "new"},
            transform=lambda record: None if record["id"] == "b" else record,
            transform_version="1",
        )
        result = old.cutover(new, DAYS[0], now=NOW)
        self.assert_typed(result, results.CutoverResult)
        self.assertEqual(
            (result.ok, [gone.id for gone in result.examples.only_old]), (False, ["b"])
        )

    def test_other_ways_to_load(self):
        pipeline = self.pipeline()
        self.assertEqual(pipeline.ingest([key(2)], now=NOW).records_read, 1)
        self.put(key(1, "b.json"), events("d"))
        capped = pipeline.backfill(DAYS[0], max_objects=1, bytes_per_second="1MB")
        self.assertEqual((capped.capped, capped.records_read), (True, 2))
        self.assertEqual(pipeline.backfill(*DAYS, reprocess=True).records_read, 4)
        self.put("stray.json", events("x"))
        found = pipeline.reconcile(now=NOW)
        self.assertEqual((found.strays, found.inventory), (["stray.json"], None))
        self.assert_typed(found, results.Reconciliation)
        with self.assertRaisesRegex(partingest.InvalidArgumentError, "manifest.json"):
            pipeline.reconcile(inventory="s3://audit/")
        pipeline.reset()
        self.assertEqual(pipeline.run(now=NOW).records_read, 4)

    def test_failures_are_listed_replayed_and_dismissed(self):
        for name in ("bad.json.gz", "worse.json.gz"):
            self.put(key(2, name), b"\x1f\x8b\x08 cut short")
        pipeline = self.pipeline()
        pipeline.run(now=NOW)
        self.assertEqual([failure.key for failure in pipeline.rejects(limit=1).failed], [BAD])
        pipeline.dismiss(BAD)
        self.assertEqual(len(pipeline.rejects().failed), 1)
        self.assertIn(key(2, "worse.json.gz"), [bad.key for bad in pipeline.replay().failures])

    def test_upkeep(self):
        self.put(key(3), events("d", n=1))
        self.configure(
            records={"hash_key": "k" * 32, "columns": [{"name": "n", "type": "int64"}]},
            sink={"url": "delta:table"},
        )
        pipeline = self.pipeline()
        pipeline.run(now=NOW)
        self.assertEqual(pipeline.erase("_id", ["a"]).rows_erased, 1)
        self.assertEqual(pipeline.retract(key(2)).rows_removed, 1)
        pipeline.compact()
        self.assert_as_command(pipeline.compact(), "compact")
        unused = pipeline.vacuum(retain=0, force=True, dry_run=True)
        self.assert_as_command(unused, "vacuum", "--retain", "0s", "--force", "--dry-run")
        self.configure(records={"columns": [{"name": "n", "type": "string"}]})
        (widened,) = self.pipeline().migrate().widened
        self.assertEqual((widened.column, widened.from_, widened.to), ("n", "int64", "string"))

    def test_a_dict_takes_python_values_and_keeps_its_folder(self):
        source = {"url": Path("exports"), "lateness": timedelta(days=1), "start": date(2025, 8, 2)}
        pipeline = partingest.Pipeline(self.settings | {"source": self.settings["source"] | source})
        with contextlib.chdir("exports"):
            pipeline.run(now=NOW)
        self.assertEqual((pipeline.name, self.ids()), ("deliveries", ["c"]))

    def test_suggested_settings_run(self):
        suggestion = partingest.suggest("exports", name="deliveries")
        printed, _ = self.call("init", "exports", "--name", "deliveries", "--json")
        self.assertEqual(suggestion.settings, json.loads(printed))
        self.assertEqual(partingest.Pipeline(suggestion.settings).run(now=NOW).records_read, 3)

    def test_errors_have_the_class_of_their_code(self):
        with self.assertRaisesRegex(partingest.InvalidArgumentError, "missing.json") as caught:
            partingest.Pipeline("missing.json")
        self.assertEqual(pickle.loads(pickle.dumps(caught.exception)).code, "INVALID_ARGUMENT")
        self.pipeline().run(now=NOW)
        self.configure(records={"id": "status"})
        with self.assertRaisesRegex(partingest.FailedPreconditionError, "records.id"):
            self.pipeline().run(now=NOW)
        self.configure(source={"url": "nowhere"}, sink={"url": "sqlite:other.db"})
        with self.assertRaisesRegex(partingest.NotFoundError, "nowhere"):
            self.pipeline().run(now=NOW)

    def test_a_bad_argument_is_named(self):
        pipeline, invalid = self.pipeline(), partingest.InvalidArgumentError
        for kind, name, call in (
            (invalid, "timeout", lambda: pipeline.wait(DAYS[0], timeout="soon")),
            (invalid, "timeout", lambda: pipeline.wait(DAYS[0], timeout=-1)),
            (invalid, "max_bytes", lambda: pipeline.backfill(DAYS[0], max_bytes="much")),
            (invalid, "now", lambda: pipeline.run(now=datetime(2025, 8, 4))),
            (invalid, "never", lambda: pipeline.backfill("never")),
            (invalid, "first", lambda: pipeline.plan(last=DAYS[0])),
            (invalid, "Delta", pipeline.compact),
            (invalid, "colour", lambda: partingest.Pipeline(self.settings | {"colour": 1})),
            (invalid, "transform_version", lambda: self.pipeline(transform=dict)),
            (TypeError, "datetime", lambda: pipeline.backfill(NOW)),
            (TypeError, "now", lambda: pipeline.status(now="2025-08-01T00:00:00Z")),
            (TypeError, "reprocess", lambda: pipeline.run(reprocess=True)),
            (TypeError, "values", lambda: pipeline.erase("_id", "abc")),
            (TypeError, "values", lambda: pipeline.erase("_id", [None])),
        ):
            with self.subTest(name), self.assertRaisesRegex(kind, name):
                call()

    def test_events_go_to_logging_at_their_level(self):
        self.put(BAD, b"\x1f\x8b\x08 cut short")
        with self.assertLogs("partingest", "INFO") as logs:
            self.pipeline().run(now=NOW)
        by_event = {record.event: record for record in logs.records}
        self.assertEqual(by_event["commit"].levelname, "INFO")
        self.assertIn(
            "commit pipeline=deliveries partition=2025-08-0", by_event["commit"].getMessage()
        )
        failed = by_event["object_failed"]
        self.assertEqual((failed.fields["pipeline"], failed.fields["key"]), ("deliveries", BAD))
        self.assertIn(failed.levelname, ("WARNING", "ERROR"))

    def test_s3_loads_and_ends_cleanly_and_a_watch_asks_its_queue(self):
        endpoint, bucket = os.environ["PARTINGEST_TEST_S3_ENDPOINT"], f"python-{uuid.uuid4().hex}"
        host = urllib.parse.urlsplit(endpoint).netloc
        for path, body in ((f"/{bucket}", b""), (f"/{bucket}/{key(1)}", events("s"))):
            path = urllib.parse.quote(path)
            with contextlib.closing(http.client.HTTPConnection(host, timeout=TIMEOUT)) as server:
                server.request("PUT", path, body, signed_headers(host, path, body))
                self.assertEqual(server.getresponse().status, 200)
        self.configure(source={"url": f"s3://{bucket}/", "options": {"endpoint": endpoint}})
        script = "import partingest; kept = partingest.Pipeline('pipeline.json'); kept.run()"
        self.assertEqual(self.finish(self.python(script), exits=0), ("", ""))
        self.assertEqual(self.ids(), ["s"])

        queue = f"{os.environ['PARTINGEST_TEST_MOTO_ENDPOINT']}/123456789012/{bucket}"
        with self.assertRaisesRegex(partingest.NotFoundError, bucket):
            self.pipeline().watch(queue=queue)
