"""Filters, personal data, erasure, restated exports and changing schemas, on every sink."""

import gzip
import hashlib
import hmac
import json

from delta_test import DeltaCase
from harness import NOW, CommandTest, events, key
from postgres_server import Server

HASH_KEY = "a-key-for-tests-0123456789abcdef"
DAYS = ("--from", "2025-08-01", "--to", "2025-08-04")


def columns(*specs):
    """Each is NAME or NAME:TYPE."""
    pairs = ((*spec.split(":"), "string")[:2] for spec in ("status", *specs))
    return [{"name": name, "type": type} for name, type in pairs]


def keyed(text):
    return hmac.new(HASH_KEY.encode(), text.encode(), hashlib.sha256).hexdigest()


class OnAnySink:
    """A sink's class gives select(), whose values are text, and stored()."""

    def load(self, *words, exits=0):
        return self.json("backfill", *DAYS, *words, exits=exits)

    def loaded(self):
        return [id for (id,) in self.select("_id")]

    def stored(self):
        """Every byte that the product has written here."""
        paths = (path for path in self.root.rglob("*") if path.is_file())
        own = (path for path in paths if "exports" not in path.parts and path.suffix != ".txt")
        return b"".join(path.read_bytes() for path in own if path.name != "pipeline.json")

    def purge(self):
        """What its owner does after an erasure."""

    def revision(self):
        return self.json("status")["revision"]

    def test_filters_apply_to_json_and_csv_before_types(self):
        drop_if = [{"is_test": True}, {"user.kind": ["bot", "staff"]}]
        self.configure(records={"keep_if": {"status": ["sent", None]}, "drop_if": drop_if})
        self.configure(records={"columns": columns("n:int64")})
        self.put(key(1), events("a") + events("b", is_test=True, n="x") + events("c", status="no"))
        self.put(key(1, "b.json"), events("d", user={"kind": "bot"}) + events("e", status=None))
        self.put(key(2, "c.csv"), b"id,status,is_test\nf,sent,true\ng,sent,false\n")
        report = self.load()
        self.assertEqual([report[f"records_{n}"] for n in ("filtered", "rejected")], [4, 0])
        self.assertEqual(self.loaded(), ["a", "e", "g"])
        self.assertTrue(self.json("verify", *DAYS)["ok"])

    def test_hidden_values_reach_no_table_ledger_log_or_report(self):
        email = {"name": "email", "from": "user.email", "hash": "hmac-sha256"}
        declared = [*columns("n:int64", "user:json"), email]
        self.configure(records={"hash_key": HASH_KEY, "omit": ["user.phone", "to.phone"]})
        self.configure(records={"columns": declared, "max_rejected": 1})
        user = {"email": "jo@example.com", "phone": "555-0100", "plan": "free"}
        good = events("a", user=user, to=[{"phone": "555-0100", "kind": "home"}])
        self.put(key(1), good + events("b", n="jo@example.com") + good[:-5] + b"\n")
        said = "".join(self.on_pipeline("backfill", *DAYS, "-v"))
        for command in ("rejects", "drift", "metrics", "status"):
            said += self.text(command)
        self.on_pipeline("report", "--output", "report.html")
        [(hashed, kept, rest)] = self.select('email, "user", _rest')
        self.assertEqual((hashed, json.loads(kept)), (keyed("jo@example.com"), {"plan": "free"}))
        self.assertEqual(json.loads(rest)["to"], [{"kind": "home"}])
        for secret in ("jo@example.com", "555-0100", HASH_KEY):
            self.assertNotIn(secret.encode(), self.stored() + said.encode())
        self.configure(records={"hash_key": HASH_KEY + "2"})
        self.assertIn("hash_key", self.json("run", exits=2)["error"])

    def test_an_erasure_outlasts_backfills_resets_and_a_lost_ledger(self):
        self.configure(records={"columns": columns("who")}, ledger={"url": "sqlite:ledger.db"})
        cut = events("x", who="user-4711")[:-3] + b"\n"
        self.put(key(1), events("a", who="user-4711") + events("b", who="other") + cut)
        self.load()
        erase = ("erase", "--column", "who", "--value", "user-4711")
        self.assertIn("hash_key", self.json(*erase, exits=2)["error"])
        self.configure(records={"hash_key": HASH_KEY})
        before = self.revision()
        self.assertEqual(self.json(*erase), {"rows_erased": 1})
        self.assertGreater(self.revision(), before)
        self.purge()
        self.assertNotIn(b"user-4711", self.stored())
        self.put(key(2), events("c", who="user-4711"))
        self.assertEqual(self.load()["records_erased"], 1)
        self.assertTrue(self.json("verify", *DAYS)["ok"])
        self.load("--reprocess")
        self.json("reset", "--force")
        self.load()
        for path in self.root.glob("ledger.db*"):
            if path.is_file():
                path.unlink()
        self.assertEqual(self.load()["records_erased"], 2)
        self.assertEqual(self.loaded(), ["b"])
        self.assertNotIn(b"user-4711", self.stored())
        self.configure(records={"columns": columns()})
        self.assertIn('"who"', self.json("run", exits=2)["error"])

    def test_an_erasure_finds_rows_from_before_its_column_was_declared(self):
        self.put(key(1), events("a", who="user-4711") + events("b", who="other"))
        self.load()
        who = {"name": "who", "hash": "hmac-sha256"}
        self.configure(records={"hash_key": HASH_KEY, "columns": [*columns(), who]})
        erased = self.json("erase", "--column", "who", "--value", "user-4711")
        self.assertEqual(erased, {"rows_erased": 1})
        self.load("--reprocess")
        self.assertEqual(self.loaded(), ["b"])
        self.purge()
        self.assertNotIn(b"user-4711", self.stored())

    def test_verify_does_not_miss_a_record_that_an_erased_one_had_outranked(self):
        self.configure(records={"hash_key": HASH_KEY, "columns": columns("email")})
        self.put(key(1), events("a") + events("a", email="jo@example.com"))
        self.load()
        self.json("erase", "--column", "email", "--value", "jo@example.com")
        self.assertEqual(self.loaded(), [])
        self.assertTrue(self.json("verify", *DAYS)["ok"])
        self.put(key(1, "b.json"), events("a"))
        self.assertEqual(self.json("verify", *DAYS, exits=1)["missing"], 1)

    def test_a_list_erases_by_the_plain_values_of_a_hashed_column(self):
        email = {"name": "email", "hash": "hmac-sha256"}
        self.configure(records={"hash_key": HASH_KEY, "columns": [*columns(), email]})
        self.put(key(1), b"".join(events(id, email=f"{id}@example.com") for id in "abcd"))
        self.load()
        erase = ("erase", "--column", "email", "--values-file", "list.txt")
        for bad in ("a@example.com\n".encode("utf-16"), b'"a@example.com"\n', b"\xe9@x.com\n"):
            (self.root / "list.txt").write_bytes(bad)
            self.assertIn("UTF-8", self.json(*erase, exits=2)["error"])
        saved = f"\ufeffa@example.com \r\n\r\n{keyed('b@example.com')}"
        (self.root / "list.txt").write_bytes(saved.encode())
        self.assertEqual(self.json(*erase, "--value", "c@example.com"), {"rows_erased": 3})
        self.load("--reprocess")
        self.assertEqual(self.loaded(), ["d"])

    def test_a_retraction_gives_back_what_the_file_had_outranked(self):
        self.put(key(2), events("a", "both"))
        self.put(key(2, "bad.json"), events("b", "both", status="wrong"))
        self.load()
        before = self.revision()
        self.assertIn("ledger", self.json("retract", key(2, "typo.json"), exits=2)["error"])
        self.assertEqual(self.json("retract", key(2, "bad.json"))["rows_removed"], 2)
        self.assertGreater(self.revision(), before)
        self.assertEqual(self.select("_id, status"), [("a", "sent"), ("both", "sent")])
        self.json("reset", "--force")
        self.load()
        self.assertEqual(self.select("_id, status"), [("a", "sent"), ("both", "sent")])
        self.assertTrue(self.json("verify", *DAYS)["ok"])
        self.put(key(2, "bad.json"), events("b"))
        self.load()
        self.assertEqual(self.loaded(), ["a", "b", "both"])

    def test_an_array_becomes_rows_with_the_fields_around_it(self):
        declared = [{"name": "message", "from_document": "id"}, {"name": "address"}]
        self.configure(records={"path": "to", "id": ["message", "address"], "columns": declared})
        self.put(key(1), events("m", "n", to=[{"address": "x"}, {"address": "y"}]))
        self.load()
        self.assertEqual(self.select("message, address"), [(m, a) for m in "mn" for a in "xy"])

    def restate(self, folder, lines):
        name = f"cur/20250801-20250901/{folder}/cur-1.csv.gz"
        self.put(name, gzip.compress(b"item,cost\n" + f"{folder},1\n".encode() * lines))
        return name

    def cost_report(self, **source):
        self.configure(source={"layout": "cur/{YYYY}{MM}01-{*}/", **source})
        self.configure(records={"id": None, "columns": [{"name": "item"}]})
        self.configure(sink={"mode": "replace"})

    def test_only_the_newest_folder_of_a_restated_month_counts(self):
        self.cost_report(latest="folder")
        self.restate("f3aa", 3)
        self.json("run")
        before = self.revision()
        self.restate("0b17", 2)
        self.json("run")
        self.assertEqual(self.select("item"), [("0b17",)] * 2)
        self.assertGreater(self.revision(), before)
        self.assertEqual(self.json("run")["commits"], 0)
        self.assertTrue(self.json("verify", "--date", "2025-08")["ok"])

    def test_a_cost_reports_manifest_selects_its_files(self):
        self.cost_report(manifest="cur-Manifest.json")
        for folder, lines in (("f3aa", 2), ("0b17", 3)):
            manifest = {"assemblyId": folder, "reportKeys": [self.restate(folder, lines)]}
            self.restate("unfinished", 1)
            for place in ("", f"{folder}/"):
                name = f"cur/20250801-20250901/{place}cur-Manifest.json"
                self.put(name, json.dumps(manifest).encode())
            self.json("run")
            self.assertEqual(self.select("item"), [(folder,)] * lines)

    def test_a_changed_type_is_reported_and_the_column_widens_in_place(self):
        self.configure(records={"columns": columns("n:int64")})
        self.put(key(1), events("a", n=2**53 + 1))
        self.put(key(2), events("b", "c", n=1.5))
        advice = self.text("backfill", *DAYS, exits=1)
        self.assertIn("migrate", advice)
        self.assertNotIn("--dismiss", advice)
        [field] = self.json("drift")["fields"]
        self.assertEqual([field[k] for k in ("field", "change")], ["n", "retyped"])
        self.configure(records={"columns": columns("n:double")})
        self.assertIn("migrate", self.json("run", exits=2)["error"])
        self.assertIn("--force", self.json("migrate", exits=2)["error"])
        self.configure(records={"columns": columns("n:decimal(20,1)")})
        widened = [{"column": "n", "from": "int64", "to": "decimal(20,1)"}]
        self.assertEqual([self.json("migrate")["widened"] for _ in range(2)], [widened, []])
        self.load()
        self.assertEqual(self.select("n"), [("1.5",), ("1.5",), (f"{2**53 + 1}.0",)])
        self.assertEqual(self.json("drift")["fields"], [])
        self.assertTrue(self.json("verify", *DAYS)["ok"])

    def test_a_value_that_does_not_fit_can_stay_in_rest(self):
        self.configure(records={"columns": columns("n:int64"), "on_mismatch": "rest"})
        self.put(key(1), events("a", n="many"))
        self.assertEqual(self.load()["values_rescued"], 1)
        [(n, rest)] = self.select("n, _rest")
        self.assertEqual((n, json.loads(rest)["n"]), (None, "many"))

    def test_workers_evolve_one_table_and_promote_no_omitted_field(self):
        self.configure(records={"evolve": True, "omit": ["phone"]})
        for day in (1, 2, 3, 4):
            self.put(key(day), events(str(day), phone="1", shared=day, **{f"only{day}": "x"}))
        words = ("backfill", "pipeline.json", *DAYS, "--now", NOW)
        for worker in [self.start(*words) for _ in range(3)]:
            self.finish(worker, 0)
        wanted = [(str(day), str(day), "x" if day == 3 else None) for day in (1, 2, 3, 4)]
        self.assertEqual(self.select("_id, shared, only3"), wanted)
        self.assertNotIn("phone", " ".join(rest or "" for (rest,) in self.select("_rest")))
        self.assertTrue(self.json("verify", *DAYS)["ok"])


def as_text(rows):
    return sorted((tuple(None if v is None else str(v) for v in row) for row in rows), key=repr)


class OnSqlite(OnAnySink, CommandTest):
    def select(self, what):
        return as_text(self.sql(f"SELECT {what} FROM deliveries"))

    def test_a_backup_from_between_two_erasures_is_refused(self):
        self.configure(records={"hash_key": HASH_KEY}, ledger={"url": "sqlite:ledger.db"})
        self.put(key(1), events("a", "b", "c"))
        self.load()
        self.json("erase", "--column", "_id", "--value", "a")
        backup = (self.root / "warehouse.db").read_bytes()
        self.json("erase", "--column", "_id", "--value", "b")
        (self.root / "warehouse.db").write_bytes(backup)
        self.assertIn("restored", self.load(exits=2)["error"])
        self.json("reset", "--force")
        self.assertIn("partingest erase", self.load(exits=2)["error"])
        self.json("erase", "--column", "_id", "--value", "b")
        self.load()
        self.assertEqual(self.loaded(), ["c"])

    def test_a_reset_names_the_retractions_of_a_dropped_table(self):
        self.put(key(1), events("a"))
        self.load()
        self.json("retract", key(1))
        self.sql("DROP TABLE deliveries")
        self.assertRegex(self.on_pipeline("reset", "--force")[1], f"retraction_lost.*{key(1)}")


class OnPostgres(OnAnySink, CommandTest):
    @classmethod
    def setUpClass(cls):
        cls.server = Server(cls)
        cls.server.start()

    def setUp(self):
        super().setUp()
        self.server.sql("DROP SCHEMA public CASCADE; CREATE SCHEMA public")
        self.configure(sink={"url": self.server.url})

    def select(self, what):
        cells = ", ".join(f"{name}::text" for name in what.split(", "))
        text = self.server.sql(f"SELECT json_build_array({cells}) FROM deliveries")
        return as_text(json.loads(line) for line in text.splitlines())

    def stored(self):
        tables = self.server.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        queries = [f"SELECT t::text FROM {table} t" for table in tables.split()]
        queries.append("SELECT t::text FROM pg_stats t WHERE schemaname = 'public'")
        text = "".join(self.server.sql(query) for query in queries)
        # Some of the ledger's columns are bytea.
        secrets = ("user-4711", "jo@example.com", "555-0100")
        text += "".join(secret for secret in secrets if secret.encode().hex() in text)
        return super().stored() + text.encode()


class OnDelta(OnAnySink, DeltaCase):
    def setUp(self):
        super().setUp()
        self.configure(records={"time": None})

    def select(self, what):
        return as_text(self.query(f"SELECT {what} FROM t"))

    def purge(self):
        self.json("vacuum", "--retain", "0", "--force")

    def stored(self):
        import pyarrow.parquet

        files = (self.root / "lake").rglob("*.parquet")
        rows = [pyarrow.parquet.ParquetFile(path).read().to_pylist() for path in files]
        return super().stored() + repr(rows).encode()
