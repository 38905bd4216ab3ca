"""examples/airflow_dags.py under `airflow dags test`."""

import contextlib
import json
import shutil
import sqlite3
import subprocess

from engines import EXAMPLES, PACKAGES, SLOW_TIMEOUT, EngineTest
from harness import ENV, events, key

# Nothing listens, and nothing is sent anywhere.
SETTINGS = {
    "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
    "AIRFLOW__METRICS__OTEL_ON": "False",
    "AIRFLOW__METRICS__STATSD_ON": "False",
    "AIRFLOW__SENTRY__SENTRY_ON": "False",
    "AIRFLOW__TRACES__OTEL_ON": "False",
    "AIRFLOW__USAGE_DATA_COLLECTION__ENABLED": "False",
    "DO_NOT_TRACK": "1",
    "OTEL_SDK_DISABLED": "true",
    "SCARF_ANALYTICS": "false",
}


class AirflowTest(EngineTest):
    def setUp(self):
        super().setUp()
        self.home = self.root / "airflow"
        (self.home / "dags").mkdir(parents=True)
        shutil.copy(EXAMPLES / "airflow_dags.py", self.home / "dags")
        foreign = ("AIRFLOW", "OTEL_", "PYTHONPATH")
        self.env = {name: text for name, text in ENV.items() if not name.startswith(foreign)}
        self.env |= SETTINGS | {
            "AIRFLOW_HOME": str(self.home),
            "PARTINGEST_PIPELINE": str(self.root / "pipeline.json"),
            "PYTHONPATH": PACKAGES,
        }
        self.configure(source={"start": "2025-08-01", "end": "2025-08-09", "sweep": 20})
        self.airflow("db", "migrate")
        self.airflow("dags", "reserialize")

    def airflow(self, *words, exits=0):
        done = subprocess.run(
            [self.prefix / "bin/airflow", *words],
            env=self.env,
            cwd=self.root,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=SLOW_TIMEOUT,
        )
        self.assertEqual(done.returncode, exits, done.stdout[-20_000:])
        return done.stdout

    def dag(self, name, *words, exits=0):
        return self.airflow("dags", "test", f"deliveries_{name}", *words, exits=exits)

    def ask(self, query):
        with contextlib.closing(sqlite3.connect(self.home / "airflow.db", timeout=60)) as db:
            return db.execute(query).fetchall()

    def downstream_dates(self):
        runs = self.ask("SELECT conf FROM dag_run WHERE dag_id LIKE '%downstream' ORDER BY id")
        return sorted(json.loads(conf)["date"][-2:] for (conf,) in runs)

    def test_dates_are_loaded_and_downstream_reruns_when_they_change(self):
        for day in range(1, 4):
            self.put(key(day), events(f"a{day}"))
        # At the start of the 3rd, the interval that has just ended is the 2nd.
        self.dag("daily", "2025-08-03")
        self.assertEqual(self.ids(), ["a2"])
        self.assertEqual(self.downstream_dates(), ["02"])

        self.dag("routine")
        self.assertEqual(self.downstream_dates(), ["01", "02", "03"])

        # The 3rd changes too, but is not complete while a bad file stands in it.
        self.put(key(1, "late.json"), events("late1"))
        self.put(key(3, "late.json"), events("late3"))
        self.put(key(3, "bad.json.gz"), b"\x1f\x8b\x08 cut short")
        self.assertIn("bad.json.gz", self.dag("routine", exits=1))
        self.assertEqual(self.downstream_dates(), ["01", "01", "02", "03"])

        self.json("rejects", "--dismiss", key(3, "bad.json.gz"))
        self.dag("routine")
        self.assertEqual(self.downstream_dates(), ["01", "01", "02", "03", "03"])

        self.dag("routine")
        self.assertEqual(len(self.downstream_dates()), 5)
        log = self.dag("downstream", "--conf", '{"date": "2025-08-01"}')
        self.assertIn("2025-08-01 is complete, with 2 records", log)

    def test_the_sensor_holds_downstream_back(self):
        self.configure(source={"marker": "_SUCCESS"})
        self.put(key(2), events("a"))
        dags = self.home / "dags/airflow_dags.py"
        patient = dags.read_text()
        dags.write_text(patient.replace("timedelta(days=4)", "timedelta(0)"))
        self.assertIn("Sensor has timed out", self.dag("daily", "2025-08-03", exits=1))
        self.assertEqual((self.ids(), self.downstream_dates()), (["a"], []))

    def test_a_backfill_runs_its_work_items_in_their_own_pool(self):
        for day in range(1, 7):
            self.put(key(day), events(f"a{day}"))
        self.airflow("pools", "set", "partingest_backfill", "2", "Backfills")
        conf = {"from": "2025-08-01", "to": "2025-08-04", "work_items": 2}
        self.dag("backfill", "--conf", json.dumps(conf))
        self.assertEqual(self.ids(), ["a1", "a2", "a3", "a4"])
        tasks = self.ask("SELECT state, pool FROM task_instance WHERE task_id = 'backfill'")
        self.assertEqual(tasks, [("success", "partingest_backfill")] * 2)
