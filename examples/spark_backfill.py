"""Runs a backfill on Spark: plans it on the driver, and gives each work item to an executor.

    spark-submit spark_backfill.py pipeline.json --from 2026-01 --to 2026-06

It prints the merged report as JSON, and exits as `partingest backfill` would. The driver and the
executors need the partingest package. See docs/scaling.md.
"""

import argparse
import json
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import partingest
from partingest import Pipeline

Document = dict[str, Any]

DONE, NEEDS_PERSON, BAD_USAGE, FAULT = range(4)
LIST_ENTRIES = 1000  # As in a single report.
ITEMS_PER_CORE = 4  # So that a slow item does not leave the others idle for long.


@dataclass(frozen=True)
class Result:
    """How one call ended: the command's exit status for it, and its result or its `error`."""

    status: int
    document: Document


def call(work: Callable[[], Any]) -> Result:
    try:
        document = work().to_dict()
    except (partingest.InvalidArgumentError, partingest.FailedPreconditionError) as error:
        return Result(BAD_USAGE, {"error": str(error)})
    except partingest.Error as error:
        return Result(FAULT, {"error": str(error)})
    unfinished = document.get("failures") or document.get("partitions_busy")
    return Result(NEEDS_PERSON if unfinished else DONE, document)


def with_retries(
    attempt: Callable[[], Result], attempts: int, sleep: Callable[[float], None] = time.sleep
) -> Result:
    """Repeats what may pass. Bad data and bad settings would only fail again."""
    result = attempt()
    for failures in range(1, attempts):
        if result.status != FAULT and not result.document.get("partitions_busy"):
            break
        sleep(min(2**failures, 60))
        result = attempt()
    return result


def merge_reports(reports: Iterable[Document]) -> Document:
    total: Document = {}
    for report in reports:
        for name, value in report.items():
            if isinstance(value, bool):
                total[name] = total.get(name, False) or value
            elif isinstance(value, int):
                total[name] = total.get(name, 0) + value
            elif isinstance(value, dict):
                total[name] = dict(Counter(total.get(name, {})) + Counter(value))
            elif isinstance(value, list):
                known = total.get(name, [])
                total[name] = (known + [new for new in value if new not in known])[:LIST_ENTRIES]
    return total


def conclude(work: Sequence[Document], results: Sequence[Result]) -> Result:
    """The merged report, with each item's fate in `work`, and the worst exit status."""
    report = merge_reports(result.document for result in results)
    report["work"] = [
        item | {"status": result.status, "error": result.document.get("error")}
        for item, result in zip(work, results, strict=True)
    ]
    return Result(max(result.status for result in results), report)


def run_on_spark(args: argparse.Namespace) -> Result:
    from pyspark import SparkContext, SparkFiles

    def patiently(work: Callable[[], Any]) -> Result:
        return with_retries(lambda: call(work), args.attempts)

    def backfill(item: Document) -> Result:
        own_copy = SparkFiles.get(Path(args.pipeline).name)
        return patiently(
            lambda: Pipeline(own_copy).backfill(
                item["from"],
                item["to"],
                reprocess=args.reprocess,
                force=args.force,
                requests_per_second=args.requests_per_second,
                bytes_per_second=args.bytes_per_second,
            )
        )

    with SparkContext(appName=f"partingest {args.first} to {args.last}") as spark:
        items = args.work_items or (
            0 if args.work_bytes else ITEMS_PER_CORE * spark.defaultParallelism
        )
        plan = patiently(
            lambda: Pipeline(args.pipeline).plan(
                args.first,
                args.last,
                reprocess=args.reprocess,
                work_items=items,
                work_bytes=args.work_bytes or 0,
            )
        )
        if plan.status != DONE:
            return plan
        work = sorted(plan.document["work"], key=lambda item: -item["bytes"])
        spark.addFile(args.pipeline)
        # Spark runs an item again if its executor is lost, and the ledger makes that safe.
        result = conclude(work, spark.parallelize(work, len(work)).map(backfill).collect())
        if result.status != DONE:
            return result
        status = patiently(lambda: Pipeline(args.pipeline).status(args.first, args.last))
    if status.status != DONE:
        return Result(status.status, result.document | status.document)
    if all(partition["state"] == "unseen" for partition in status.document["partitions"]):
        error = "the executors did not use the driver's ledger: it must be one that all can reach"
        return Result(BAD_USAGE, result.document | {"error": error})
    return result


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("pipeline", help="the pipeline file, which is sent to the executors")
    parser.add_argument("--from", dest="first", required=True, metavar="D")
    parser.add_argument("--to", dest="last", required=True, metavar="D")
    parser.add_argument("--reprocess", action="store_true")
    parser.add_argument("--force", action="store_true")
    parser.add_argument("--requests-per-second", type=float, default=0, metavar="N")
    parser.add_argument("--bytes-per-second", default="0", metavar="SIZE")
    parser.add_argument("--work-items", type=int, metavar="N", help="default: four for each core")
    parser.add_argument("--work-bytes", metavar="SIZE", help="such as 2GiB")
    parser.add_argument("--attempts", type=int, default=4, help="for each item (default: 4)")
    began = time.monotonic()
    result = run_on_spark(parser.parse_args())
    elapsed = round(time.monotonic() - began, 3)
    print(json.dumps(result.document | {"elapsed_seconds": elapsed}, indent=2))
    return result.status


if __name__ == "__main__":
    sys.exit(main())
