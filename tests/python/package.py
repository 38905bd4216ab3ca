"""The command's test harness, with the package beside it."""

import contextlib
import logging
import os
import subprocess
import sys
from datetime import datetime
from unittest import mock

import harness

import partingest

NOW = datetime.fromisoformat(harness.NOW)
logging.getLogger("partingest").addHandler(logging.NullHandler())


class PackageTest(harness.CommandTest):
    def setUp(self):
        super().setUp()
        self.enterContext(mock.patch.dict(os.environ, harness.ENV, clear=True))
        self.enterContext(contextlib.chdir(self.root))

    def pipeline(self, **functions):
        if "sink" in functions:
            self.configure(sink={"url": "python:"})
        return partingest.Pipeline("pipeline.json", **functions)

    def python(self, script):
        """Starts a script, and makes sure that it does not outlive the test."""
        argv = [sys.executable, "-B", "-u", "-c", script]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = self.enterContext(subprocess.Popen(argv, text=True, **pipes))
        self.addCleanup(process.kill)
        return process
