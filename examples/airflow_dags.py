"""Airflow 3 DAGs for one pipeline. Copy this file to the DAGs folder; see docs/scaling.md.

deliveries_daily       loads one logical date, waits until it is complete, and starts downstream
deliveries_routine     finds late files, and reruns downstream for the dates that they changed
deliveries_backfill    loads a range by hand, in a pool of its own
deliveries_downstream  your own work on one date
"""

import contextlib
import logging
import os
from collections.abc import Iterator
from datetime import datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

from airflow.exceptions import AirflowFailException
from airflow.providers.standard.operators.empty import EmptyOperator
from airflow.providers.standard.operators.python import PythonOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.providers.standard.sensors.python import PythonSensor
from airflow.sdk import DAG, Param, PokeReturnValue, Variable
from airflow.timetables.interval import CronDataIntervalTimetable

import partingest

NAME = "deliveries"
PIPELINE = os.environ.get("PARTINGEST_PIPELINE", "/etc/partingest/deliveries.json")
TIMEZONE = "UTC"  # As source.timezone.
PATIENCE = timedelta(days=4)  # More than source.lateness.
START = datetime(2025, 1, 1)
BACKFILL_POOL = "partingest_backfill"
RERUNS_AT_ONCE = 100

DOWNSTREAM = f"{NAME}_downstream"
CURSOR = f"{NAME}_changes"
RETRIES = {"retries": 3, "retry_delay": timedelta(minutes=2)}

Document = dict[str, Any]
log = logging.getLogger(__name__)


@contextlib.contextmanager
def opened() -> Iterator[partingest.Pipeline]:
    """Bad settings need a person, so they fail the task at once. Other errors are retried."""
    try:
        yield partingest.Pipeline(PIPELINE)
    except (partingest.InvalidArgumentError, partingest.FailedPreconditionError) as error:
        raise AirflowFailException(str(error)) from error


def checked(report: partingest.results.Report) -> Document:
    """Bad data needs a person too."""
    if report.failures:
        lines = (f"{bad.key or bad.partition}: {bad.reason}" for bad in report.failures)
        raise AirflowFailException("\n".join(lines))
    return report.to_dict()


def date_of(interval_start: datetime) -> str:
    return interval_start.astimezone(ZoneInfo(TIMEZONE)).date().isoformat()


def downstream_run(pipeline: partingest.Pipeline, date: str) -> Document | None:
    """The run that a date needs, once it is complete. Its id changes only when the rows do."""
    found = pipeline.wait(date, timeout=0)
    if not found.complete:
        return None
    revision = max(partition.revision for partition in found.partitions)
    return {"trigger_run_id": f"{date}-r{revision}", "conf": {"date": date}}


def start_downstream(runs: Any) -> Any:
    """A task for each of `runs`. One that was started before is skipped."""
    return TriggerDagRunOperator.partial(
        task_id="start_downstream",
        trigger_dag_id=DOWNSTREAM,
        logical_date=None,
        skip_when_already_exists=True,
    ).expand_kwargs(runs)


def load_date(data_interval_start: datetime) -> Document:
    with opened() as pipeline:
        return checked(pipeline.backfill(date_of(data_interval_start)))


def is_complete(data_interval_start: datetime) -> PokeReturnValue:
    with opened() as pipeline:
        run = downstream_run(pipeline, date_of(data_interval_start))
    return PokeReturnValue(is_done=run is not None, xcom_value=[run])


with DAG(
    f"{NAME}_daily",
    schedule=CronDataIntervalTimetable("@daily", timezone=TIMEZONE),
    start_date=START,
    catchup=False,
    default_args=RETRIES,
):
    # Between looks it holds no worker. The routine run is what closes the date.
    complete = PythonSensor(
        task_id="wait",
        python_callable=is_complete,
        mode="reschedule",
        poke_interval=timedelta(minutes=10),
        timeout=PATIENCE,
    )
    PythonOperator(task_id="load", python_callable=load_date).set_downstream(complete)
    start_downstream(complete.output)


def load_new() -> Document:
    with opened() as pipeline:
        return checked(pipeline.run())


def find_changes() -> Document:
    cursor = Variable.get(CURSOR, default={"revision": 0, "dates": []}, deserialize_json=True)
    runs: list[Document] = []
    later = []  # Completing a date need not change its revision, so these are remembered.
    with opened() as pipeline:
        status = pipeline.status(changed_since=cursor["revision"])
        changed = {partition.partition.split("T")[0] for partition in status.partitions}
        for date in sorted(changed.union(cursor["dates"])):
            if len(runs) < RERUNS_AT_ONCE and (run := downstream_run(pipeline, date)):
                runs.append(run)
            else:
                later.append(date)
    return {"runs": runs, "cursor": {"revision": status.revision, "dates": later}}


def save_cursor(changes: Document) -> None:
    Variable.set(CURSOR, changes["cursor"], serialize_json=True)


with DAG(
    f"{NAME}_routine",
    schedule="@hourly",
    start_date=START,
    catchup=False,
    max_active_runs=1,
    default_args=RETRIES,
):
    routine = PythonOperator(task_id="run", python_callable=load_new)
    # One bad file fails the DAG run, through `loaded`, but holds up no other date's rerun.
    changes = PythonOperator(
        task_id="changed_since", python_callable=find_changes, trigger_rule="all_done"
    )
    routine.set_downstream([changes, EmptyOperator(task_id="loaded")])
    reruns = PythonOperator(
        task_id="reruns", python_callable=lambda found: found["runs"], op_args=[changes.output]
    )
    # Last, so that a failure before it loses no change.
    PythonOperator(
        task_id="save_cursor",
        python_callable=save_cursor,
        op_args=[changes.output],
        trigger_rule="none_failed",
    ).set_upstream(start_downstream(reruns.output))


def plan_backfill(params: Document) -> list[list[str | bool]]:
    reprocess = params["reprocess"]
    with opened() as pipeline:
        plan = pipeline.plan(
            params["from"], params["to"], reprocess=reprocess, work_items=params["work_items"]
        )
    return [[item.from_, item.to, reprocess] for item in plan.work]


def backfill(first: str, last: str, reprocess: bool) -> Document:
    with opened() as pipeline:
        return checked(pipeline.backfill(first, last, reprocess=reprocess))


with DAG(
    f"{NAME}_backfill",
    schedule=None,
    default_args=RETRIES | {"pool": BACKFILL_POOL},
    params={
        "from": Param(type="string"),
        "to": Param(type="string"),
        "reprocess": Param(False, type="boolean"),
        "work_items": Param(32, type="integer", minimum=1, maximum=1024),
    },
):
    work = PythonOperator(task_id="plan", python_callable=plan_backfill)
    PythonOperator.partial(task_id="backfill", python_callable=backfill).expand(op_args=work.output)


def use_date(params: Document) -> None:
    """Replace this with what is built from one date's rows. It must be safe to repeat."""
    with opened() as pipeline:
        records = sum(part.records for part in pipeline.status(params["date"]).partitions)
    log.info("%s is complete, with %d records", params["date"], records)


# One at a time, so that an earlier run on a date cannot finish after a later one.
with DAG(DOWNSTREAM, schedule=None, max_active_runs=1, params={"date": Param(type="string")}):
    PythonOperator(task_id="use_date", python_callable=use_date)
