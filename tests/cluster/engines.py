"""What the tests on other engines share."""

import os
from pathlib import Path

from harness import CommandTest, events, key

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


class ReaderTest(EngineTest):
    """Loads a table for an engine to read. `expected` has the row that each id should have."""

    def setUp(self):
        super().setUp()
        self.expected, self.deliveries = {}, 0

    def deliver(self, day, numbers, status):
        """Loads these events of that day, as a later delivery than any before."""
        ids = [f"{day}-{number}" for number in numbers]
        self.deliveries += 1
        fields = {"status": status, "amount": self.deliveries, "time": f"2025-08-0{day}T10:00:00Z"}
        self.put(key(4, f"{self.deliveries:03}.json"), events(*ids, **fields))
        self.json("run")
        self.expected |= {id: [id, status, self.deliveries, f"2025-08-0{day}"] for id in ids}
