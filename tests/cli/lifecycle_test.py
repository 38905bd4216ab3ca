"""Writing and checking lifecycle rules. No bucket exists, except in the test on moto."""

import json
import os
import subprocess
import uuid

from harness import ENV, CommandTest

AGES = ("--cool", "30d", "--archive", "180d", "--expire", "7y")
PREFIX = "v1/event_date="


def s3(prefix="", days=30, **more):
    rule = {"ID": "old", "Status": "Enabled", "Filter": {"Prefix": prefix}}
    return rule | ({"Expiration": {"Days": days}} if days else {}) | more


def gcs(storage_class=None, **condition):
    action = {"type": "SetStorageClass", "storageClass": storage_class}
    return {"action": action if storage_class else {"type": "Delete"}, "condition": condition}


def azure(prefix, action="delete", days=30.0, **more):
    ages = {"daysAfterCreationGreaterThan": None, "daysAfterModificationGreaterThan": days}
    filters = {"blobIndexMatch": None, "blobTypes": ["blockBlob"], "prefixMatch": [prefix]}
    actions = {"baseBlob": {action: ages}, "snapshot": None}
    definition = {"actions": actions, "filters": filters}
    return {"name": "old", "enabled": True, "type": "Lifecycle", "definition": definition} | more


class LifecycleTest(CommandTest):
    def setUp(self):
        super().setUp()
        self.configure(source={"url": "s3://vendor/v1/", "lateness": "3d", "sweep": 8})

    def give(self, document):
        (self.root / "present.json").write_text(json.dumps(document))
        return "--rules", "present.json"

    def check(self, document, needs, retention, *words):
        """Asserts what needs the files that the rules take, and the retention that fits."""
        advice = self.json("lifecycle", *self.give(document), *words, exits=1 if needs else 0)
        self.assertEqual([warning["need"] for warning in advice["warnings"]], needs, advice)
        self.assertEqual(advice["retention"], retention)
        return advice

    def refusal(self, *words):
        return self.json("lifecycle", *words, exits=2)["error"]

    def test_s3_rules_go_to_stdout_and_advice_to_stderr(self):
        out, err = self.on_pipeline("lifecycle", *AGES)
        rule = {
            "ID": "partingest-deliveries",
            "Status": "Enabled",
            "Filter": {"Prefix": PREFIX},
            "Transitions": [
                {"Days": 30, "StorageClass": "STANDARD_IA"},
                {"Days": 180, "StorageClass": "GLACIER"},
            ],
            "Expiration": {"Days": 2557},
        }
        self.assertEqual(json.loads(out), {"Rules": [rule]})
        self.assertIn('Set source.retention to "178d"', err)
        self.assertIn("removes all others", err)
        self.assertEqual({it.name for it in self.root.iterdir()}, {"exports", "pipeline.json"})

    def test_gcs_reads_its_archive_so_only_expiry_limits_retention(self):
        self.configure(source={"url": "gs://vendor/v1"})
        advice = self.json("lifecycle", *AGES)
        rules = [
            gcs(to, age=age, matchesPrefix=[PREFIX])
            for to, age in [("NEARLINE", 30), ("ARCHIVE", 180), (None, 2557)]
        ]
        self.assertEqual((advice["rules"], advice["retention"]), ({"rule": rules}, "2555d"))
        self.configure(source={"url": "s3://vendor/v1"})
        self.assertEqual(self.json("lifecycle", *AGES, "--provider", "gcs"), advice)

    def test_azure_prefixes_start_with_the_container(self):
        self.configure(source={"url": "az://vendor/v1/"})
        advice = self.json("lifecycle", *AGES)
        age = "daysAfterModificationGreaterThan"
        actions = {
            "tierToCool": {age: 30},
            "tierToArchive": {age: 180, "daysAfterLastTierChangeGreaterThan": 7},
            "delete": {age: 2557},
        }
        filters = {"blobTypes": ["blockBlob"], "prefixMatch": [f"vendor/{PREFIX}"]}
        (rule,) = advice["rules"]["rules"]
        self.assertEqual(rule["definition"], {"actions": {"baseBlob": actions}, "filters": filters})
        self.assertEqual((rule["name"], advice["retention"]), ("partingestdeliveries", "178d"))

    def test_new_rules_join_the_others_replace_our_own_and_pass_the_check(self):
        for url, name, other in [
            ("s3://vendor/v1/", "Rules", s3("logs/")),
            ("gs://vendor/v1/", "rule", gcs(age=1, matchesPrefix=["logs/"])),
            ("az://vendor/v1/", "rules", azure("vendor/logs/")),
        ]:
            with self.subTest(url):
                self.configure(source={"url": url, "retention": None})
                first = self.json("lifecycle", *self.give({name: [other]}), "--expire", "90d")
                second = self.json("lifecycle", *self.give(first["rules"]), "--expire", "1y")
                kept, ours = second["rules"][name]
                self.assertIn("logs/", json.dumps(kept))
                self.assertIn("366", json.dumps(ours))
                self.check(second["rules"], ["sweep"], "364d")
                self.configure(source={"retention": "364d"})
                self.check(second["rules"], [], "364d")

    def test_what_each_need_takes(self):
        self.check({"Rules": [s3(days=4)]}, ["lateness", "sweep"], None)
        self.assertIn("at least 5 days", self.text("lifecycle", "--rules", "present.json", exits=1))
        self.check({"Rules": [s3(days=5)]}, ["sweep"], "3d")
        self.json("lifecycle", "--archive", "4d", exits=1)

        rules = {"Rules": [s3(days=30)]}
        self.configure(source={"start": "2025-01-01"})
        self.check(rules, ["sweep", "backfill"], "28d")
        self.configure(source={"retention": "29d"})
        self.check(rules, ["sweep", "backfill"], "28d")
        self.configure(source={"retention": "28d"})
        self.check(rules, [], "28d", "--backfill", "28d")
        self.check(rules, [], "28d")
        self.check(rules, ["backfill"], "28d", "--backfill", "1y")

        self.configure(source={"layout": "{YYYY}-{MM}/"})
        self.check({"Rules": [s3(days=90)]}, [], "58d")

    def test_a_layout_with_no_date(self):
        self.configure(source={"layout": ""})
        self.assertIn("no effect", self.check({"Rules": [s3()]}, [], None)["notes"][0])
        self.configure(sink={"mode": "replace"})
        self.check({"Rules": [s3()]}, ["lateness"], None)

    def test_s3_rules_that_count_and_that_do_not(self):
        self.configure(source={"layout": "{*}/dt={YYYY}-{MM}-{DD}/", "retention": "7d"})

        def moves(to):
            return s3(days=None, Transitions=[{"Days": 20, "StorageClass": to}])

        for rule, retention in [
            (s3("v"), "28d"),
            (s3("v1/eu/"), "28d"),
            (s3("v1/eu/dt=2025-"), "28d"),
            (s3("v1/eu/dt=2025-01"), "182d"),
            (s3("v1/eu/tmp/"), None),
            (s3("v10/"), None),
            (s3(Status="Disabled"), None),
            (s3(Filter={"And": {"Prefix": "v1/", "ObjectSizeGreaterThan": 9}}), "28d"),
            (s3(Filter={"And": {"Prefix": "v2/", "ObjectSizeGreaterThan": 9}}), None),
            (s3(Filter={"Tag": {"Key": "temporary", "Value": "yes"}}), None),
            (s3(Filter=None, Prefix="v2/"), None),
            (s3(Expiration={"ExpiredObjectDeleteMarker": True}), None),
            (s3(days=None, NoncurrentVersionExpiration={"NoncurrentDays": 1}), None),
            (moves("GLACIER_IR"), None),
            (moves("DEEP_ARCHIVE"), "18d"),
        ]:
            with self.subTest(rule):
                self.check({"Rules": [rule]}, [], retention)
        dated = s3(Expiration={"Date": "2026-01-01T00:00:00+00:00"})
        advice = self.check({"Rules": [dated]}, ["lateness", "sweep"], None)
        self.assertIn("at any age from 2026-01-01 on", advice["warnings"][0]["message"])

    def test_gcs_rules_that_count_and_that_do_not(self):
        self.configure(source={"url": "gs://vendor/v1/", "retention": "7d", "include": ["*.gz"]})
        for rules, retention in [
            ([gcs(age=30, isLive=True)], "28d"),
            ([gcs(age=1, isLive=False), gcs(numNewerVersions=2)], None),
            ([gcs(createdBefore="2025-07-05")], "28d"),
            ([gcs(age=30, matchesSuffix=[".json.gz"])], "28d"),
            ([gcs(age=1, matchesSuffix=[".tmp"])], None),
            ([gcs("COLDLINE", age=90), gcs(matchesStorageClass=["COLDLINE"])], "88d"),
            ([gcs(daysSinceCustomTime=1)], None),
        ]:
            with self.subTest(rules):
                self.check({"lifecycle_config": {"rule": rules}}, [], retention)
        self.check(None, [], None)

    def test_azure_rules_cover_the_tables_container_too(self):
        self.configure(
            source={"url": "az://vendor/v1/", "retention": "7d"},
            sink={"url": "delta:az://lake/deliveries"},
        )
        for rule, needs, retention in [
            (azure("vendor/v1"), [], "28d"),
            (azure("v1"), [], None),
            (azure("vendor/", "tierToCold"), [], None),
            (azure("vendor/", enabled=False), [], None),
            (azure("lake/", "tierToArchive"), ["table"], None),
        ]:
            with self.subTest(rule):
                self.check({"name": "Default", "policy": {"rules": [rule]}}, needs, retention)

    def test_a_tables_files_are_live_at_any_age(self):
        self.configure(source={"retention": "7d"})
        for url, options, folder in [
            ("delta:s3://vendor/lake", {}, "lake/"),
            ("iceberg:catalog", {"warehouse": "s3://vendor/w"}, "w/default/deliveries/"),
            ("iceberg:https://catalog.invalid", {"location": "s3a://vendor/raw"}, "raw/"),
        ]:
            with self.subTest(url):
                self.configure(sink={"url": url, "options": options})
                self.check({"Rules": [s3("", 3000)]}, ["table"], "2998d")
                self.check({"Rules": [s3(folder + "dt=2020")]}, ["table"], None)
                self.check({"Rules": [s3(folder[:-1] + "2/")]}, [], None)
        self.configure(sink={"options": {}})
        self.assertIn("not checked", self.check({"Rules": []}, [], None)["notes"][0])

        self.configure(sink={"url": "delta:s3://lake/deliveries"})
        self.assertIn("another bucket", self.check({"Rules": [s3()]}, [], "28d")["notes"][0])
        self.check({"Rules": [s3()]}, ["table"], None, "--bucket", "table")

    def test_no_rule_is_written_that_would_break_the_table(self):
        self.configure(source={"layout": "{YYYY}/{MM}/"}, sink={"url": "delta:s3://vendor/v1/t"})
        self.assertIn("live files", self.refusal(*AGES))

    def test_bad_input_is_named(self):
        for words, cause in {
            "": "give an age",
            "--cool 29d": "30 days",
            "--cool 30d --archive 59d": "30 days after cool",
            "--archive 90d --expire 90d": "expire: must be whole days, more than archive",
            "--expire 36h": "whole days",
            "--expire 0": "more than zero",
            "--expire 2000000000y": "at most",
            "--expire soon": "--expire",
            "--rules missing.json": "missing.json",
            "--rules exports": "exports",
            "--expire 1y --bucket table": "sink.url",
        }.items():
            with self.subTest(words):
                self.assertIn(cause, self.refusal(*words.split()))
        for document, cause in [
            ({"rule": []}, 'no list "Rules"'),
            ({"Rules": [s3(), 7]}, "rule 2"),
            ({"Rules": [s3(days="30")]}, '"Days" must be a number'),
            ({"Rules": [s3(days=-1)]}, '"Days"'),
            ({"Rules": [s3(Status="enabled")]}, '"Status"'),
            ({"Rules": [s3(Expiration={"Date": "soon"})]}, '"Date"'),
            ({"Rules": json.loads("[" * 99 + "]" * 99)}, "too deeply"),
        ]:
            with self.subTest(cause):
                self.assertIn(cause, self.refusal(*self.give(document)))
        self.configure(source={"url": "exports"})
        self.assertIn("source.url", self.refusal(*AGES))

    def test_moto_accepts_the_s3_form_and_its_answer_can_be_checked(self):
        endpoint = os.environ.get("PARTINGEST_TEST_MOTO_ENDPOINT")
        if not endpoint:
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up("PARTINGEST_TEST_MOTO_ENDPOINT is not set: use ./dev test")
        import boto3  # It comes with moto, and checks a request against S3's own model.

        login = ENV["AWS_ACCESS_KEY_ID"], ENV["AWS_SECRET_ACCESS_KEY"]
        client = boto3.Session(*login, region_name="us-east-1").client("s3", endpoint_url=endpoint)
        self.addCleanup(client.close)
        bucket = f"lifecycle-{uuid.uuid4().hex}"
        client.create_bucket(Bucket=bucket)
        self.configure(source={"url": f"s3://{bucket}/v1/", "retention": "178d"})

        present = self.give({"Rules": [s3(Filter=None, Prefix="logs/")]})
        rules = json.loads(self.text("lifecycle", *AGES, *present))
        client.put_bucket_lifecycle_configuration(Bucket=bucket, LifecycleConfiguration=rules)
        answer = client.get_bucket_lifecycle_configuration(Bucket=bucket)
        self.assertEqual(answer["Rules"], rules["Rules"])

        process = self.start("lifecycle", "pipeline.json", "--rules", "-", stdin=subprocess.PIPE)
        out, _ = process.communicate(json.dumps(answer))
        self.assertEqual(out, "source.retention fits, and could be up to 178d.\nNo warnings.\n")
