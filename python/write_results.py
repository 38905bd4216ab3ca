"""Writes partingest/results.py: a class for each kind of object in the results' JSON.

The fields and their types come from sample documents that the library's own ToJson functions write.
After a change to a result in C++, a test fails until you run:

    ./dev build partingest_python
    ./dev serve env PYTHONPATH=build/python python3 -P python/write_results.py
"""

import json
import keyword
import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from partingest import _native

HEADER = '''"""What the calls return. The C++ headers and the manual say what each field means.

python/write_results.py writes this file. Do not edit it.
"""

from __future__ import annotations

from datetime import datetime
from typing import Any

from partingest._result import Result
'''

# The class of the objects in a field, by "Class.field" or else by the field's name.
NESTED = {
    "CostForecast.predictions": "CostPrediction",
    "CostForecast.prices": "Prices",
    "CostForecast.workload": "Workload",
    "CostPrediction.flat": "DiscoveryCost",
    "CostPrediction.inventory": "DiscoveryCost",
    "CostPrediction.partitioned": "DiscoveryCost",
    "CostPrediction.queue": "DiscoveryCost",
    "CutoverResult.examples": "CutoverExamples",
    "CutoverResult.new_source": "CutoverSide",
    "CutoverResult.old_source": "CutoverSide",
    "CutoverSide.examples": "CutoverSideExamples",
    "DiscoveryCost.month": "Usage",
    "DiscoveryCost.run": "Usage",
    "Drift.columns": "Column",
    "Drift.fields": "FieldDrift",
    "Lateness.histogram": "LatenessBucket",
    "LifecycleAdvice.warnings": "LifecycleWarning",
    "MetricsSnapshot.metrics": "Metric",
    "MigrateResult.widened": "WidenedColumn",
    "PipelineStatus.days": "DayStatus",
    "PipelineStatus.freshness": "Freshness",
    "PipelineStatus.partitions": "PartitionStatus",
    "PipelineStatus.sweep_waits": "SweepWait",
    "Plan.items": "PlanItem",
    "Plan.work": "WorkItem",
    "Reconciliation.inventory": "Inventory",
    "Rejects.failed": "Failure",
    "Rejects.rejects": "Reject",
    "RetractResult.report": "Report",
    "RunHistory.runs": "RunRecord",
    "RunRecord.report": "RunCounts",
    "TraceResult.rows": "RowOrigin",
    "VerifyResult.examples": "VerifyExamples",
    "WaitResult.partitions": "WaitedPartition",
    **dict.fromkeys(("different", "missing", "only_new", "only_old", "unexpected"), "Discrepancy"),
    **dict.fromkeys(
        ("failures", "objects_dismissed", "objects_not_loaded", "objects_unreadable"), "Failure"
    ),
    "object": "ObjectVersion",
}
BASES = {"Reconciliation": "Report", "WatchTotals": "Report"}
# JSON has no infinity, so these are null for "never". No sample shows that.
ENDLESS = {"cycle_seconds", "up_to_seconds", "wait_seconds"}
# The key of every map in a sample.
ANY_KEY = "{}"

Documents = dict[str, list[dict[str, Any]]]


def type_of(value: Any, owner: str, field: str, found: Documents) -> str | None:
    """None if the value does not show it. An object is added to `found`, under its class."""
    if isinstance(value, list):
        return f"list[{type_of(value[0], owner, field, found)}]" if value else None
    if not isinstance(value, dict):
        is_time = isinstance(value, str) and re.fullmatch(r"1970-.*Z", value)
        return "datetime" if is_time else type(value).__name__.removesuffix("Type")
    if not value:
        return "dict[str, Any]"
    if ANY_KEY in value:
        return f"dict[str, {type_of(value[ANY_KEY], owner, field, found)}]"
    name = NESTED.get(f"{owner}.{field}") or NESTED.get(field)
    if name is None:
        raise SystemExit(f"give the objects in {owner}.{field} a class, in NESTED")
    if value not in found[name]:
        found[name].append(value)
    return name


def fields_of(name: str, found: Documents) -> dict[str, str]:
    documents, fields = found[name], {}
    for field in dict.fromkeys(field for document in documents for field in document):
        kinds = {type_of(document.get(field), name, field, found) for document in documents}
        nullable = "None" in kinds or field in ENDLESS
        (kind,) = (kind for kind in kinds if kind not in (None, "None"))
        fields[field + "_" * keyword.iskeyword(field)] = f"{kind}{' | None' * nullable}"
    return fields


def module_text() -> str:
    found: Documents = defaultdict(list)
    for name, texts in _native.samples().items():
        found[name] = [json.loads(text) for text in texts]
    # Each pass finds the objects one level further down.
    classes: dict[str, dict[str, str]] = {}
    while (again := {name: fields_of(name, found) for name in list(found)}) != classes:
        classes = again
    text = HEADER
    for name in sorted(classes, key=lambda name: (name in BASES, name)):
        base = BASES.get(name, "Result")
        text += f"\n\nclass {name}({base}):\n"
        for field, kind in classes[name].items():
            if field not in classes.get(base, {}):
                text += f"    {field}: {kind}\n"
    return text


if __name__ == "__main__":
    Path(__file__).with_name("partingest").joinpath("results.py").write_text(module_text())
