"""Workers that race for one lake table."""

import random
import time

from harness import NOW, events, key

RANGE = ("--from", "2025-08-01", "--to", "2025-08-04")
TIME = "2025-08-01T10:00:00Z"


def race(test, commits, rounds=6):
    """Three workers and a compaction or vacuum at once. One worker is killed at a random moment.

    `commits()` changes with each commit. `test.statuses()` gives the table's ids and statuses.
    """
    seed = random.randrange(2**32)
    chance = random.Random(seed)
    test.settings["sink"].setdefault("options", {})["compact_after"] = "3"
    test.configure(records={"order_by": "status"})
    test.json("backfill", *RANGE)
    expected = {}
    for round in range(rounds):
        for day in (1, 2, 3):
            # Every partition delivers into the same day, and some of the same ids.
            ids = [f"e{chance.randrange(300)}" for _ in range(40)]
            test.put(key(day, f"{round}.json"), events(*ids, status=f"{round}{day}", time=TIME))
            expected |= dict.fromkeys(ids, f"{round}{day}")
        before = commits()
        workers = [
            test.start("run", "pipeline.json", "--now", NOW, "--date", f"2025-08-0{day}")
            for day in (1, 2, 3)
        ]
        upkeep = ("compact",) if round % 2 else ("vacuum", "--retain", "0s", "--force")
        keeper = test.start(*upkeep, "pipeline.json")
        # However slow the machine, the kill comes once commits have begun.
        while commits() == before and any(one.poll() is None for one in workers):
            time.sleep(0.002)
        time.sleep(chance.random() * 0.02)
        victim = workers.pop(chance.randrange(3))
        victim.kill()
        victim.wait()
        for survivor in (*workers, keeper):
            test.finish(survivor, 0)
        ids = [id for id, _ in test.statuses()]
        test.assertEqual(len(ids), len(set(ids)), seed)
    test.json("backfill", *RANGE)
    test.assertEqual(test.statuses(), sorted(expected.items()), seed)
