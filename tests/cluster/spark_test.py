"""examples/spark_backfill.py on two executors, from MinIO into PostgreSQL."""

import contextlib
import http.client
import json
import os
import signal
import subprocess
import time
import urllib.parse
import uuid
from pathlib import Path

from engines import EXAMPLES, PACKAGES, SLOW_TIMEOUT, EngineTest
from harness import ENV, TIMEOUT, events, key
from s3_test import signed_headers

DAYS, FILES, EVENTS = 16, 10, 50
RANGE = ("--from", "2025-08-01", "--to", "2025-08-20")


def family(pid):
    """A process and its descendants, each with its arguments."""
    found = {}
    with contextlib.suppress(OSError):  # It has ended.
        found[pid] = Path(f"/proc/{pid}/cmdline").read_text().split("\0")
        for children in list(Path(f"/proc/{pid}/task").glob("*/children")):
            with contextlib.suppress(OSError):
                for child in children.read_text().split():
                    found |= family(int(child))
    return found


def signal_family(pid, number):
    for member in family(pid):
        with contextlib.suppress(ProcessLookupError):
            os.kill(member, number)


def is_loading(pid):
    """A Python worker has other threads only during a call."""
    with contextlib.suppress(OSError):  # It has ended.
        has_package = "partingest/_native" in Path(f"/proc/{pid}/maps").read_text()
        return has_package and len(os.listdir(f"/proc/{pid}/task")) > 3
    return False


def busy_executors(driver):
    return [
        pid
        for pid, argv in family(driver).items()
        if any(word.endswith("CoarseGrainedExecutorBackend") for word in argv)
        and any(map(is_loading, family(pid)))
    ]


class SparkTest(EngineTest):
    def setUp(self):
        super().setUp()
        self.endpoint = self.needs("PARTINGEST_TEST_S3_ENDPOINT")
        self.bucket = f"spark-{uuid.uuid4().hex}"
        self.upload(f"/{self.bucket}")
        for day in range(1, DAYS + 1):
            for file in range(FILES):
                ids = (f"{day}-{file}-{n}" for n in range(EVENTS))
                self.upload(f"/{self.bucket}/{key(day, f'{file}.json')}", events(*ids))
        self.configure(
            source={"url": f"s3://{self.bucket}/", "options": {"endpoint": self.endpoint}}
        )

    def upload(self, path, body=b""):
        host, path = urllib.parse.urlsplit(self.endpoint).netloc, urllib.parse.quote(path)
        with contextlib.closing(http.client.HTTPConnection(host, timeout=TIMEOUT)) as server:
            server.request("PUT", path, body, signed_headers(host, path, body))
            self.assertEqual(server.getresponse().status, 200)

    def psql(self, url, query):
        argv = ["psql", "--no-psqlrc", "--tuples-only", "--no-align", "-c", query, url]
        return subprocess.check_output(argv, env=ENV, text=True, timeout=TIMEOUT).strip()

    def submit(self, *words):
        # Workers keep their files in SPARK_HOME, so each test has one of its own.
        home = self.root / "spark"
        home.mkdir()
        (installed,) = {path.resolve() for path in self.prefix.glob("lib/*/site-packages/pyspark")}
        for folder in ("bin", "jars", "python"):
            (home / folder).symlink_to(installed / folder)
        foreign = ("SPARK_", "PYSPARK_", "HADOOP_", "PYTHONPATH")
        env = {name: text for name, text in ENV.items() if not name.startswith(foreign)} | {
            "JAVA_HOME": str(self.prefix / "lib/jvm"),
            "PYSPARK_PYTHON": str(self.prefix / "bin/python"),
            "PYTHONPATH": PACKAGES,
            "SPARK_HOME": str(home),
            "SPARK_LOCAL_DIRS": str(home),
            "SPARK_LOCAL_HOSTNAME": "localhost",
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_SCALA_VERSION": "2.13",
        }
        argv = [
            *(home / "bin/spark-submit", "--master", "local-cluster[2,1,1024]"),
            *("--conf", "spark.ui.enabled=false", "--conf", "spark.master.rest.enabled=false"),
            *(EXAMPLES / "spark_backfill.py", "pipeline.json", *RANGE, *words),
        ]
        self.log = self.root / "spark.log"
        with self.log.open("w") as log:
            pipes = {"stdout": subprocess.PIPE, "stderr": log}
            driver = self.enterContext(subprocess.Popen(argv, cwd=self.root, env=env, **pipes))
        self.addCleanup(lambda: driver.poll() is None and signal_family(driver.pid, signal.SIGKILL))
        return driver

    def report(self, driver, exits):
        out, _ = driver.communicate(timeout=SLOW_TIMEOUT)
        self.assertEqual(driver.returncode, exits, out.decode() + self.log.read_text()[-10_000:])
        return json.loads(out)

    def kill_an_executor_at_work(self, driver):
        """With all that it has started, as if its machine were lost."""
        deadline = time.monotonic() + SLOW_TIMEOUT
        while driver.poll() is None and time.monotonic() < deadline:
            time.sleep(0.2)
            executors = busy_executors(driver.pid)
            if len(executors) < 2 or self.json("status")["revision"] == 0:
                continue
            signal_family(executors[0], signal.SIGSTOP)
            if executors[0] in busy_executors(driver.pid):
                return signal_family(executors[0], signal.SIGKILL)
            signal_family(executors[0], signal.SIGCONT)
        self.fail(f"two executors were never at work: {self.log.read_text()[-10_000:]}")

    def test_a_backfill_outlives_an_executor(self):
        server = self.needs("PARTINGEST_TEST_POSTGRES_URL")
        database = self.bucket.replace("-", "_")
        self.psql(server, f"CREATE DATABASE {database}")
        url = f"{server.rpartition('/')[0]}/{database}"
        # Under `append`, a record that was loaded twice would be two rows.
        self.configure(sink={"url": url, "mode": "append"})

        driver = self.submit("--work-items", "4", "--requests-per-second", "4")
        self.kill_an_executor_at_work(driver)
        report = self.report(driver, exits=0)

        self.assertIn("ExecutorLostFailure", self.log.read_text())
        rows = DAYS * FILES * EVENTS
        counts = self.psql(url, "SELECT count(*), count(DISTINCT _id) FROM deliveries")
        self.assertEqual(counts, f"{rows}|{rows}")
        self.assertEqual([item["status"] for item in report["work"]], [0] * 4)
        self.assertEqual(report["objects_ingested"] + report["objects_skipped"], DAYS * FILES)
        states = [partition["state"] for partition in self.json("status", *RANGE)["partitions"]]
        self.assertEqual(states, ["complete"] * DAYS + ["empty"] * 4)

    def test_a_ledger_that_the_executors_do_not_share_is_an_error(self):
        self.assertIn("ledger", self.report(self.submit("--work-items", "2"), exits=2)["error"])
