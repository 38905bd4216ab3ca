"""A function as the transform."""

from datetime import date
from decimal import Decimal

from harness import events, key
from package import NOW, PackageTest


class TransformTest(PackageTest):
    def transformed(self, function, version="1"):
        return self.pipeline(transform=function, transform_version=version)

    def test_a_record_becomes_one_several_none_or_a_reject(self):
        self.put(key(1), events("one", "two", "none", "bad"))
        self.put(key(2, "a.csv"), b"id,status\ncsv,sent\n")

        def reshape(record):
            if record["id"] == "bad":
                raise ValueError("it is bad")
            if record["id"] == "two":
                return ({"id": f"two-{n}"} for n in range(2))
            return None if record["id"] == "none" else record | {"status": record["status"] + "é"}

        pipeline = self.transformed(reshape)
        report = pipeline.run(now=NOW)
        self.assertEqual((report.records_filtered, report.records_rejected), (1, 1))
        self.assertEqual(
            self.sql("SELECT _id, status FROM deliveries ORDER BY 1"),
            [("csv", "senté"), ("one", "senté"), ("two-0", None), ("two-1", None)],
        )
        self.assertIn("it is bad", pipeline.rejects().rejects[0].reason)
        self.assertTrue(pipeline.verify("2025-08-01", "2025-08-02").ok)

    def test_numbers_keep_their_digits(self):
        exact = "12345678901234567890.123456789"
        self.put(key(1), f'{{"id": "a", "n": {exact}, "deep": [{{"n": {exact}}}]}}'.encode())
        self.configure(records={"columns": [{"name": "n", "type": "decimal(38,9)"}]})
        added = {"day": date(2025, 8, 1), "price": Decimal("1E+2")}
        self.transformed(lambda record: record | added | {"half": record["n"] / 2 > 1}).run(now=NOW)
        rest = f'{{"id":"a","deep":[{{"n":{exact}}}],"day":"2025-08-01","price":"100","half":true}}'
        self.assertEqual(self.sql("SELECT n, _rest FROM deliveries"), [(exact, rest)])

    def test_another_exception_fails_its_object_until_the_next_run(self):
        for file in range(20):
            self.put(key(1, f"{file}.json"), events(*(f"{file}-{n}" for n in range(100))))
        for mistake, reason in (
            (lambda record: record["secret"], r"KeyError at .*transform_test.py:\d+$"),
            (lambda record: "text", "TypeError"),
            (lambda record: {"id": object()}, "TypeError"),
        ):
            pipeline = self.transformed(lambda r, f=mistake: f(r) if r["id"] == "7-50" else r)
            (failure,) = pipeline.run(now=NOW).failures
            self.assertEqual((failure.key, len(self.ids())), (key(1, "7.json"), 1900))
            self.assertRegex(failure.reason, reason)
        self.assertEqual(self.transformed(dict).run(now=NOW).records_read, 100)

    def test_a_new_version_reads_failed_objects_again(self):
        self.put(key(1), events("a", "b", "c"))
        refusing = self.transformed(lambda record: {"id": int(record["id"])})
        self.assertEqual(len(refusing.run(now=NOW).failures), 1)
        self.assertEqual(len(self.transformed(dict).run(now=NOW).failures), 1)
        self.assertEqual(self.transformed(dict, "2").run(now=NOW).failures, [])
        self.assertEqual(self.ids(), ["a", "b", "c"])
