"""Help, the version, and the exit status and message of each kind of error."""

import json
import re
import shlex
import subprocess

from harness import CommandTest, events, key

RANGE = "backfill pipeline.json --from 2025-08-01 --to 2025-08-02"


class UsageTest(CommandTest):
    def test_every_command_has_help_with_examples(self):
        overview, _ = self.call("--help")
        self.assertIn("Exit status:", overview)
        listed = overview.split("Commands:\n")[1].split("\n\n")[0]
        commands = re.findall(r"^  (\w+)", listed, re.MULTILINE)
        self.assertLessEqual({"run", "backfill", "plan", "status", "rejects", "demo"}, {*commands})
        for command in commands:
            with self.subTest(command):
                text, _ = self.call(command, "--help")
                self.assertIn(f"Examples:\n  partingest {command}", text)
                self.assertIn("--json", text)
                self.assertIn("--now TIME", text)
                self.assertEqual(self.call("help", command)[0], text)

    def test_bash_completes_commands_options_and_choices(self):
        script, _ = self.call("completion", "bash")
        for line, offered in {
            "partingest rec": "reconcile",
            "partingest backfill p.json --repr": "--reprocess",
            "partingest run --log j": "json",
            "partingest run pipe": "",
        }.items():
            words = f"COMP_WORDS=({line}) COMP_CWORD={line.count(' ')}"
            ask = f'{script}\n{words}; _partingest; echo "${{COMPREPLY[@]}}"'
            answer = subprocess.check_output(["bash", "-c", ask], text=True)
            self.assertEqual(answer.strip(), offered)

    def test_version(self):
        version = json.loads(self.call("--version", "--json")[0])
        self.assertIn("sqlite", version["adapters"])
        self.assertIn(f"partingest {version['version']}\n", self.call("--version")[0])

    def test_bad_usage_names_the_cause(self):
        for line, cause in {
            "": "a command must come first",
            "rnu pipeline.json": 'unknown command "rnu"',
            "run": "PIPELINE",
            "run missing.json": "missing.json",
            "run pipeline.json extra": "extra",
            "run pipeline.json --frce": "--frce",
            "run pipeline.json --force=no": "force",
            "run pipeline.json --now yesterday": "--now",
            "run pipeline.json --now infinite-future": "--now",
            "run pipeline.json --date ''": "--date",
            "run pipeline.json --date 2025-02-30": "2025-02-30",
            "run pipeline.json --date 2025-08-01 --date 2025-08-02": "--date",
            "run pipeline.json --log xml": "text|json",
            "backfill pipeline.json --from 2025-08-01": "--to",
            f"{RANGE} --max-objects -1": "--max-objects",
            f"{RANGE} --max-bytes 5parsecs": "--max-bytes",
            f"{RANGE} --max-bytes 99999999999TiB": "--max-bytes",
            f"{RANGE} --requests-per-second nan": "--requests-per-second",
            "plan pipeline.json --from 2025-08-01": "--to",
            "plan pipeline.json --date 2025-08-01 --to 2025-08-02": "--date",
            "verify pipeline.json": "--date",
            "status pipeline.json --date 2025-08-01 --from 2025-08-01": "not both",
            "reset pipeline.json": "--force",
        }.items():
            with self.subTest(line):
                out, err = self.call(*shlex.split(line), exits=2)
                self.assertEqual(out, "")
                self.assertIn(cause, err)
                out, err = self.call(*shlex.split(line), "--json", exits=2)
                self.assertIn(cause, json.loads(out)["error"])
                self.assertIn(cause, err)

    def test_a_wrong_setting_exits_2(self):
        self.configure(source={"latenes": "1d"})
        self.assertIn("latenes", self.json("run", exits=2)["error"])

    def test_a_missing_store_exits_3(self):
        self.configure(source={"url": "unmounted"})
        self.assertIn("unmounted", self.json("run", exits=3)["error"])

    def test_a_dropped_table_is_refused_until_reset(self):
        self.configure(ledger={"url": "sqlite:ledger.db"})
        self.put(key(1), events("a"))
        self.json("run")
        self.sql("DROP TABLE deliveries")
        self.assertEqual(self.json("run", exits=2)["code"], "FAILED_PRECONDITION")
        self.assertEqual(self.json("reset", "--force"), {"reset": "deliveries"})
        self.json("run")
        self.assertEqual(self.ids(), ["a"])
