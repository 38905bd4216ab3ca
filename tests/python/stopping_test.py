"""Threads, the stop event and Ctrl-C."""

import logging
import signal
import threading
from concurrent.futures import ThreadPoolExecutor

from harness import TIMEOUT, events, key
from package import NOW, PackageTest

import partingest

# Prints each event's name, so that a test knows when the call is under way.
SCRIPT = """
import logging, sys, threading, time, partingest
logging.basicConfig(stream=sys.stdout, level="INFO", format="%(event)s")
def stall(_):
    print("stalled")
    time.sleep(600)
try:
    {}
except KeyboardInterrupt:
    sys.exit(f"interrupted, with {{threading.active_count()}} thread")
"""


class StoppingTest(PackageTest):
    def setUp(self):
        super().setUp()
        for day in (1, 2):
            self.put(key(day), events(f"a{day}"))

    def interrupt(self, call, after):
        process = self.python(SCRIPT.format(call))
        self.assertIn(f"{after}\n", iter(process.stdout.readline, ""))
        process.send_signal(signal.SIGINT)
        self.assertEqual(self.finish(process, exits=1)[1], "interrupted, with 1 thread\n")

    def test_a_wait_lets_another_thread_load(self):
        pipeline = self.pipeline()
        with ThreadPoolExecutor() as pool:
            waited = pool.submit(pipeline.wait, "2025-08-01", timeout=TIMEOUT)
            reports = list(pool.map(lambda _: pipeline.backfill("2025-08"), range(3)))
            self.assertTrue(waited.result().complete)
        self.assertEqual(sum(report.records_read for report in reports), 2)

    def test_the_stop_event_ends_a_call(self):
        stop = threading.Event()
        handler = logging.Handler()
        handler.emit = lambda record: record.event == "commit" and stop.set()
        with self.assertLogs("partingest", "INFO"):
            logging.getLogger("partingest").addHandler(handler)
            totals = self.pipeline().watch(interval="1h", stop=stop, now=NOW)
        self.assertGreater(totals.commits, 0)
        self.assertTrue(self.pipeline().run(stop=stop).stopped)
        with self.assertRaises(partingest.CancelledError):
            self.pipeline().wait("2030-01-01", stop=stop)

    def test_ctrl_c_ends_a_watch_and_keeps_what_was_committed(self):
        self.interrupt("partingest.Pipeline('pipeline.json').watch()", after="commit")
        kept = len(self.ids())
        self.assertGreater(kept, 0)
        report = self.pipeline().run(now=NOW)
        self.assertEqual((report.records_read, report.partitions_busy), (2 - kept, []))

    def test_ctrl_c_interrupts_the_sink_and_its_change_comes_again(self):
        changes = []
        pipeline = self.pipeline(sink=changes.append)
        self.interrupt("partingest.Pipeline('pipeline.json', sink=stall).run()", after="stalled")
        pipeline.run(now=NOW)
        self.assertEqual(sorted(change.keys for change in changes), [(key(1),), (key(2),)])
