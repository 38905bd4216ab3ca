"""What the tests on other engines share."""

import os
from pathlib import Path

from harness import CommandTest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# The folder that holds the built Python package.
PACKAGES = os.environ["PARTINGEST_PYTHON"]
SLOW_TIMEOUT = 900


class EngineTest(CommandTest):
    def setUp(self):
        self.prefix = Path(self.needs("PARTINGEST_TEST_CLUSTER_PREFIX"))
        super().setUp()

    def needs(self, variable):
        if variable not in os.environ:
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up(f"{variable} is not set: use ./dev test --all")
        return os.environ[variable]
