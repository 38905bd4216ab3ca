"""Spark reads the data files of a lake table."""

import subprocess

from engines import SLOW_TIMEOUT, EngineTest
from harness import ENV, events, key

# EXCEPTION is the default of Spark 3.
QUERY = """
from pyspark.sql import SparkSession
settings = {"spark.ui.enabled": "false", "spark.sql.session.timeZone": "UTC",
            "spark.sql.parquet.datetimeRebaseModeInRead": "EXCEPTION"}
spark = SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()
print(*spark.read.parquet("lake").selectExpr("string(born)", "string(seen)").first())
"""


class SparkReaderTest(EngineTest):
    def test_dates_before_the_gregorian_calendar(self):
        columns = [{"name": "born", "type": "date"}, {"name": "seen", "type": "timestamp"}]
        self.configure(records={"columns": columns}, sink={"url": "delta:lake"})
        self.put(key(4), events("a", born="0001-01-01", seen="1500-03-01T12:00:00Z"))
        self.json("run")
        loopback = {"SPARK_LOCAL_IP": "127.0.0.1", "SPARK_LOCAL_HOSTNAME": "localhost"}
        done = subprocess.run(
            [self.prefix / "bin/python3", "-c", QUERY],
            cwd=self.root,
            env=ENV | loopback | {"JAVA_HOME": str(self.prefix / "lib/jvm")},
            capture_output=True,
            text=True,
            timeout=SLOW_TIMEOUT,
        )
        self.assertEqual(done.stdout, "0001-01-01 1500-03-01 12:00:00\n", done.stderr)
