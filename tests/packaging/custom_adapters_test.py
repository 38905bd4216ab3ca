"""Runs the examples of a custom store, sink and layout, in the folder PARTINGEST_EXAMPLES."""

import os
import subprocess
import unittest
from pathlib import Path

EXAMPLES = Path(os.environ["PARTINGEST_EXAMPLES"])


class CustomAdaptersTest(unittest.TestCase):
    def passes(self, program, *suites):
        command = [EXAMPLES / program, "--gtest_color=no"]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        # A suite that the linker left out would pass by having no tests.
        for suite in suites:
            self.assertIn(f"[       OK ] {suite}.", done.stdout)

    def test_a_store_and_a_sink_conform_and_carry_a_pipeline(self):
        self.passes(
            "custom_adapters_test",
            "Bundle/StoreConformance",
            "TextFile/SinkCommitConformance",
            "TextFile/SinkConformance",
            "CustomAdapters",
        )

    def test_a_layout_conforms_and_carries_a_pipeline(self):
        self.passes("custom_layout_test", "Tenants/LayoutConformance", "CustomLayout")
