"""A table for each kind of event: init --output, extends, and commands on several files."""

import json
import shutil
import signal
from pathlib import Path

from harness import ENV, NOW, CommandTest, events, key

EXAMPLE = Path(__file__).parents[2] / "examples/marketing"


class SeveralPipelinesTest(CommandTest):
    def count(self, table, file="warehouse.db"):
        return self.sql(f'SELECT count(*) FROM "{table}"', file)[0][0]

    def split(self):
        """Runs what init --output writes, and gives the rows of each table."""
        out, _ = self.call("init", "exports", "--output", "out", "--json")
        files = json.loads(out)["pipelines"]
        self.assertEqual(files, sorted(f"out/{p.name}" for p in self.root.glob("out/*.json")))
        self.call("run", *files, "--now", NOW)
        return {Path(file).stem: self.count(Path(file).stem, "out/warehouse.db") for file in files}

    def deliver(self, pattern, kinds, accounts=("",)):
        for day in (1, 2, 3):
            for account in accounts:
                for kind in kinds:
                    name = pattern.format(kind=kind, day=f"2025-08-0{day}", account=account)
                    self.put(name, events(f"{account}{day}", **{f"of_{kind}": 1}))

    def test_kinds_of_folder_are_told_from_accounts(self):
        self.deliver("{account}/{kind}/dt={day}/part-0.json", ("opens", "clicks"), ("acme", "beta"))
        self.assertIn("--output", self.call("init", "exports")[1])
        self.assertEqual(self.split(), {"clicks": 6, "opens": 6})
        self.assertIn("exists", self.call("init", "exports", "--output", "out", exits=2)[1])

    def test_a_kind_in_a_named_folder_narrows_the_listing(self):
        self.deliver("event_type={kind}/date={day}/a1.json", ("email.Send", "email.SendFail"))
        self.assertEqual(self.split(), {"email_send": 3, "email_send_fail": 3})
        layout = json.loads((self.root / "out/email_send.json").read_text())["source"]["layout"]
        self.assertEqual(layout, "event_type=email.Send/date={YYYY}-{MM}-{DD}/")

    def test_kinds_of_file_in_one_folder(self):
        self.deliver("{day}/{kind}_{day}_001.json", ("email", "email_opens", "sms"))
        self.assertEqual(self.split(), {"email": 3, "email_opens": 3, "sms": 3})

    def test_one_kind_gives_one_file(self):
        self.deliver("account={account}/{day}/part-1.json", ("a",), ("acme", "beta"))
        self.assertEqual(self.split(), {"events": 6})

    def test_init_flattens_objects_and_points_out_personal_data(self):
        user = {"contact": "jo@example.com", "age": 30, "home": {"street": "1 High St"}}
        self.put(key(1), events("a", "b", user=user, opens={"jo@example.com": 1}))
        out, err = self.call("init", "exports", "--json")
        types = {column["name"]: column["type"] for column in json.loads(out)["records"]["columns"]}
        self.assertLessEqual(
            {"user_age": "int64", "user_home_street": "string"}.items(), types.items()
        )
        self.assertEqual(types["opens"], "json")
        self.assertIn('"opens", "user.contact", "user.home.street"', err)
        self.assertNotIn("example.com", out + err)

    def extend(self, name, **settings):
        settings = {"extends": "pipeline.json", "name": name, **settings}
        (self.root / f"{name}.json").write_text(json.dumps(settings))
        return f"{name}.json"

    def test_a_pipeline_that_fails_does_not_stop_the_others(self):
        self.put(key(1), events("a"))
        files = [self.extend("bad", records={"ids": 1}), self.extend("good")]
        out, err = self.call("run", *files, "--json", "--now", NOW, exits=2)
        bad, good = json.loads(out)["pipelines"]
        self.assertEqual((bad["file"], bad["exit_status"]), ("bad.json", 2))
        self.assertEqual(good["result"]["objects_ingested"], 1)
        self.assertIn("records.ids", err)
        self.assertIn("== good.json\n", self.call("status", *files, exits=2)[0])
        self.assertIn("both have the name", self.call("run", "good.json", "good.json", exits=2)[1])

    def test_one_watch_serves_them_all(self):
        self.put(key(1), events("a"))
        watch = self.start("watch", self.extend("one"), self.extend("two"), "--json", "--now", NOW)
        told = sorted(watch.stderr.readline().split(":")[0] for _ in range(2))
        self.assertEqual(told, ["one.json", "two.json"])
        watch.send_signal(signal.SIGTERM)
        out, _ = self.finish(watch, 128 + signal.SIGTERM)
        self.assertEqual(len(json.loads(out)["pipelines"]), 2)
        self.assertEqual([self.count("one"), self.count("two")], [1, 1])

    def test_the_marketing_example_gives_four_clean_tables(self):
        shutil.copytree(EXAMPLE, self.root, dirs_exist_ok=True)
        tables = ("email_sends", "email_opens", "sms", "push")
        files = [f"{table}.json" for table in tables]
        env = ENV | {"HASH_KEY": "a-key-for-tests-0123456789abcdef"}
        self.call("run", *files, env=env)
        self.assertEqual([self.count(table) for table in tables], [3, 2, 2, 1])
        joined = "email_sends s JOIN email_opens o USING (message, email)"
        self.assertEqual(self.sql(f"SELECT campaign FROM {joined}"), [("spring",)] * 2)
        for file in files:
            self.call("erase", file, "--column", "user_id", "--value", "u-1001", env=env)
            self.call("verify", file, "--date", "2026-08-03", env=env)
        self.assertEqual([self.count(table) for table in tables], [2, 1, 1, 0])
        stored = b"".join(path.read_bytes() for path in self.root.glob("*.db*") if path.is_file())
        for text in (b"@example.com", b"+1202555", b"192.0.2", b"token-", b"u-1001"):
            self.assertNotIn(text, stored)
