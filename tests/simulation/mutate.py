"""Shows that the random stories have teeth: without any one safeguard, they fail.

    python3 tests/simulation/mutate.py

It works in a clone of the last commit, and compiles one folder again for each safeguard.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
# About one story in a thousand has a correction behind the listing that first meets a marker.
SEEDS = "2000"
INTEND = "PARTINGEST_RETURN_IF_ERROR(ledger_.Intend(lease_, commit_, update_));"
COMMIT = "PARTINGEST_RETURN_IF_ERROR(session_.sink.Commit(ruled_, std::array{part()}));"

# The file, the text that is the safeguard, and what takes its place.
SAFEGUARDS = {
    "the fence": (
        "src/engine/commit/partition_writer.cc",
        "Fence(lease_.partition, commit)",
        "Mark(lease_.partition)",
    ),
    "the intent before the commit": (
        "src/engine/commit/partition_writer.cc",
        INTEND,
        COMMIT + INTEND,
    ),
    "the clock before the listing": (
        "src/engine/load/pass.cc",
        "context_.began() >= deadline",
        "context_.clock().Now() >= deadline",
    ),
    "the marker before the listing": (
        "src/engine/load/pass.cc",
        "saw_markers_ = true;",
        "return true;",
    ),
    "the pinned read": (
        "testing/fakes/memory_store.cc",
        "stored.info.version != object.version",
        "false",
    ),
    "the version in a pinned read, leaving its size": (
        "testing/fakes/memory_store.cc",
        "stored.info.version != object.version",
        "stored.info.size != object.size",
    ),
    "the manifest before the listing": (
        "src/engine/load/manifest_step.cc",
        "!first_seen && summary.manifest.seen_at <= ending.listed.began",
        "!(list_again = false)",
    ),
    "the digest": (
        "src/engine/load/candidates.cc",
        "known.digest == digest ||",
        "(known.digest == digest && false) ||",
    ),
    "the guard on moved keys": (
        "src/engine/guard/settings_guard.cc",
        "terms.keys != spec.key_terms",
        "terms.keys == 0",
    ),
    "holding the event of a busy partition": (
        "src/services/watch/event_consumer.cc",
        "std::ranges::none_of(held.partitions, busy)",
        "(std::ranges::none_of(held.partitions, busy) || true)",
    ),
}


def first_failure(clone: Path) -> str | None:
    subprocess.run([clone / "dev", *sys.argv[1:], "build", "simulation_test"], check=True)
    program = clone / "build/tests/simulation/simulation_test"
    stories = [program, "--gtest_filter=*.RandomStories/*", "--gtest_fail_fast"]
    settings = {"PARTINGEST_SIMULATION_SEEDS": SEEDS, **os.environ}
    done = subprocess.run(stories, env=settings, capture_output=True, text=True, check=False)
    if done.returncode == 0:
        return None
    found = re.search(r"(seed \d+) went.*?and then: ([^\n]*)", done.stdout, re.DOTALL)
    if not found:
        raise SystemExit(f"the test failed in some other way:\n{done.stdout}{done.stderr}")
    return ": ".join(found.groups())


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder)
        subprocess.run(["git", "clone", "--quiet", ROOT, clone], check=True)
        if failure := first_failure(clone):
            raise SystemExit(f"the stories fail with every safeguard in place: {failure}")
        unnoticed = 0
        for name, (file, safeguard, without) in SAFEGUARDS.items():
            source = (clone / file).read_text()
            if source.count(safeguard) != 1:
                raise SystemExit(f"{file} no longer holds {safeguard} exactly once")
            (clone / file).write_text(source.replace(safeguard, without))
            failure = first_failure(clone)
            (clone / file).write_text(source)
            print(f"Without {name}: {failure or 'NOTHING FAILED'}", flush=True)
            unnoticed += failure is None
        return unnoticed


if __name__ == "__main__":
    sys.exit(main())
