"""The commands of the tutorial and the guides work, and print what the pages show.

Each `sh` block is run. If a `text` block comes next, the output must equal it, apart from the width
of columns. In that block "..." stands for any text, or for any lines if it has a line to itself.
"""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
EXAMPLE = re.compile(r"(?ms)^```sh\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?")
SEPARATOR = "-- next example --"
DUCKDB = os.environ.get("PARTINGEST_TEST_DUCKDB")
HAS_DELTA = os.environ.get("PARTINGEST_HAS_DELTA") == "1"


def run(commands):
    """Runs them in one shell in an empty folder. Gives its exit status and the output of each."""
    with tempfile.TemporaryDirectory() as work, tempfile.TemporaryDirectory() as programs:
        Path(programs, "partingest").symlink_to(os.environ["PARTINGEST"])
        Path(programs, "python3").symlink_to(sys.executable)
        if DUCKDB:
            Path(programs, "duckdb").symlink_to(DUCKDB)
        shell = subprocess.run(
            ["bash", "-e", "-c", f"echo '{SEPARATOR}'\n".join(commands)],
            cwd=work,
            env=os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=300,
        )
    return shell.returncode, shell.stdout.split(f"{SEPARATOR}\n")


def squeezed(text):
    return "".join(" ".join(line.split()) + "\n" for line in text.splitlines())


def matches(shown, printed):
    pattern = "".join(
        r"(?:.*\n)*" if line == "...\n" else ".*".join(map(re.escape, line.split("...")))
        for line in squeezed(shown).splitlines(keepends=True)
    )
    return re.fullmatch(pattern, squeezed(printed))


class ExamplesTest(unittest.TestCase):
    def check(self, text):
        examples = EXAMPLE.findall(text)
        self.assertTrue(any(shown for _, shown in examples))
        status, outputs = run([commands for commands, _ in examples])
        for (commands, shown), printed in zip(examples, outputs, strict=False):
            if shown and not matches(shown, printed):
                self.fail(f"{commands}\nprinted:\n{printed}\nbut the page shows:\n{shown}")
        self.assertEqual(status, 0, f"{examples[len(outputs) - 1][0]}\nfailed:\n{outputs[-1]}")

    def test_tutorial(self):
        self.check((DOCS / "tutorial.md").read_text())

    def test_each_guide_after_the_shared_setup(self):
        _, setup, *guides = re.split(r"(?m)^## ", (DOCS / "guides.md").read_text())
        for guide in filter(EXAMPLE.search, guides):
            with self.subTest(guide.partition("\n")[0]):
                if "delta:" in guide and not HAS_DELTA:
                    self.skipTest("this build has no Delta adapter")
                if "duckdb" in guide and not DUCKDB and os.environ.get("CI") != "true":
                    self.skipTest("PARTINGEST_TEST_DUCKDB is not set")
                self.check(setup + guide)
