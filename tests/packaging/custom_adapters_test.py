"""Runs the example of a custom store and sink, in the folder PARTINGEST_EXAMPLES."""

import os
import subprocess
import unittest
from pathlib import Path

PROGRAM = Path(os.environ["PARTINGEST_EXAMPLES"]) / "custom_adapters_test"


class CustomAdaptersTest(unittest.TestCase):
    def test_they_conform_and_carry_a_pipeline(self):
        command = [PROGRAM, "--gtest_color=no"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        # A suite that the linker left out would pass by having no tests.
        for suite in [
            "Bundle/StoreConformance",
            "TextFile/SinkCommitConformance",
            "TextFile/SinkConformance",
            "CustomAdapters",
        ]:
            self.assertIn(f"[       OK ] {suite}.", done.stdout)
