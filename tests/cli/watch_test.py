"""watch on local files, and on S3 events from the moto that ./dev test starts."""

import http.client
import http.server
import json
import os
import signal
import threading
import time
import unittest
import urllib.parse
import uuid

from harness import NOW, TIMEOUT, CommandTest, events, key

MOTO = os.environ.get("PARTINGEST_TEST_MOTO_ENDPOINT")
HAS_S3 = os.environ.get("PARTINGEST_HAS_S3") == "1"


class WatchCase(CommandTest):
    def watch(self, *words):
        process = self.start("watch", "pipeline.json", "--now", NOW, "--json", *words)
        watchdog = threading.Timer(TIMEOUT, process.kill)
        watchdog.start()
        self.addCleanup(watchdog.cancel)
        return process

    def read_until(self, process, text):
        seen = ""
        for line in process.stderr:
            seen += line
            if text in line:
                return line
        self.fail(f"watch ended without saying {text!r}: {seen}")

    def stop(self, process, number=signal.SIGTERM):
        process.send_signal(number)
        return json.loads(self.finish(process, 128 + number)[0])

    def drain(self, count):
        deadline = time.monotonic() + TIMEOUT
        while count():
            self.assertLess(time.monotonic(), deadline, "the queue did not drain")
            time.sleep(0.1)

    def check_a_kill_and_lost_events(self, queue_words, deliver, publish, count):
        """`deliver` stores objects and returns their events, which `publish` puts in the queue.

        The mode is append, so an object that was loaded twice would show.
        """
        self.configure(sink={"mode": "append"})
        words = *queue_words, "--interval", "1h", "--visibility", "1s"
        process = self.watch(*words, "--max-messages", "5", "--requests-per-second", "8")
        self.read_until(process, "routine run")

        ids = [f"{number:02}-{row}" for number in range(50) for row in "ab"]
        sent = deliver({key(3 + n % 2, f"{n}.json"): events(*ids[2 * n :][:2]) for n in range(50)})
        self.assertEqual(len(sent), 50)
        kept = [event for place, event in enumerate(sent) if place % 10]
        publish(kept[:30])
        self.read_until(process, " message")
        process.kill()
        process.wait()
        self.assertTrue(0 < len(self.ids()) < 60)
        self.assertGreater(count(), 0)

        publish(kept[30:] + kept[:5])
        process = self.watch(*words)
        self.drain(count)
        totals = self.stop(process)
        self.assertEqual((totals["run_errors"], totals["messages_poison"]), (0, 0))
        self.assertEqual(self.ids(), ids)


class IntervalTest(WatchCase):
    def test_it_loads_what_arrives_until_a_signal(self):
        self.put(key(4), events("a"))
        process = self.watch("--interval", "1s")
        self.read_until(process, "routine run: 1 object, 1 record")
        self.put("pending", events("b", "c"))
        (self.root / "exports/pending").rename(self.root / "exports" / key(4, "b.json"))
        self.read_until(process, "routine run: 1 object, 2 records")
        totals = self.stop(process, signal.SIGINT)
        self.assertEqual((totals["objects_ingested"], totals["records_read"]), (2, 3))
        self.assertEqual(self.ids(), ["a", "b", "c"])

    def test_what_needs_a_person_ends_it(self):
        self.assertIn("interval", self.json("watch", "--interval", "0s", exits=2)["error"])
        self.assertIn("--queue", self.json("watch", "--visibility", "5s", exits=2)["error"])
        error = self.json("watch", "--queue", "http://127.0.0.1/1/q", exits=2)["error"]
        self.assertIn("a source in S3", error)
        self.configure(source={"url": "unmounted"})
        self.assertIn("unmounted", self.json("watch", exits=3)["error"])


@unittest.skipUnless(HAS_S3, "the S3 adapter is not built")
class QueueTest(WatchCase):
    def setUp(self):
        if not MOTO:
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up("PARTINGEST_TEST_MOTO_ENDPOINT is not set: use ./dev test")
        super().setUp()
        self.bucket = f"watch-{uuid.uuid4().hex}"
        self.request("s3", "PUT", f"/{self.bucket}")
        self.configure(
            source={"url": f"s3://{self.bucket}/v1/", "options": {"endpoint": MOTO}},
            sink={"mode": "append"},
        )

    def request(self, service, method, path, body=b"", headers=None):
        """moto checks no signature, but takes the service from it."""
        scope = f"test/20250804/us-east-1/{service}/aws4_request"
        headers = {
            "Authorization": f"AWS4-HMAC-SHA256 Credential={scope},SignedHeaders=host,Signature=0",
            "Content-Type": "application/octet-stream",
        } | (headers or {})
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(MOTO).netloc, timeout=TIMEOUT)
        self.addCleanup(connection.close)
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        answer = response.read()
        self.assertEqual(response.status, 200, answer)
        return answer

    def sqs(self, action, **fields):
        headers = {
            "Content-Type": "application/x-amz-json-1.0",
            "X-Amz-Target": f"AmazonSQS.{action}",
        }
        return json.loads(self.request("sqs", "POST", "/", json.dumps(fields), headers) or "{}")

    def new_queue(self, **attributes):
        return self.sqs("CreateQueue", QueueName=uuid.uuid4().hex, Attributes=attributes)[
            "QueueUrl"
        ]

    def attributes(self, queue):
        return self.sqs("GetQueueAttributes", QueueUrl=queue, AttributeNames=["All"])["Attributes"]

    def notify(self, queue):
        body = (
            "<NotificationConfiguration><QueueConfiguration>"
            f"<Queue>{self.attributes(queue)['QueueArn']}</Queue>"
            "<Event>s3:ObjectCreated:*</Event></QueueConfiguration></NotificationConfiguration>"
        )
        self.request("s3", "PUT", f"/{self.bucket}?notification", body)

    def put(self, key, data):
        self.request("s3", "PUT", urllib.parse.quote(f"/{self.bucket}/v1/{key}"), data)

    def take_all(self, queue):
        bodies = []
        while True:
            answer = self.sqs("ReceiveMessage", QueueUrl=queue, MaxNumberOfMessages=10)
            if not answer.get("Messages"):
                return bodies
            bodies += [message["Body"] for message in answer["Messages"]]

    def send(self, queue, bodies):
        for start in range(0, len(bodies), 10):
            batch = enumerate(bodies[start : start + 10])
            entries = [{"Id": str(place), "MessageBody": body} for place, body in batch]
            self.sqs("SendMessageBatch", QueueUrl=queue, Entries=entries)

    def count(self, queue):
        counts = "ApproximateNumberOfMessages", "ApproximateNumberOfMessagesNotVisible"
        return sum(int(value) for name, value in self.attributes(queue).items() if name in counts)

    def test_events_load_objects_and_poison_goes_to_the_dead_letters(self):
        dead = self.new_queue()
        policy = {"deadLetterTargetArn": self.attributes(dead)["QueueArn"], "maxReceiveCount": 1}
        queue = self.new_queue(RedrivePolicy=json.dumps(policy))
        self.notify(queue)
        process = self.watch("--queue", queue, "--interval", "1h", "--visibility", "2s")
        self.read_until(process, "routine run")
        self.send(queue, ["not an event"])
        self.put(key(1, "b c+é.json"), events("a", "b"))
        self.drain(lambda: self.count(queue))
        totals = self.stop(process)
        self.assertEqual(self.ids(), ["a", "b"])
        self.assertEqual(self.take_all(dead), ["not an event"])
        names = "routine_runs", "messages_ignored", "messages_poison", "messages_deleted"
        self.assertEqual([totals[name] for name in names], [1, 1, 1, 2])

    def test_a_kill_and_lost_events_leave_every_row_once(self):
        staging, queue = self.new_queue(VisibilityTimeout="600"), self.new_queue()
        self.notify(staging)

        def deliver(objects):
            for name, data in objects.items():
                self.put(name, data)
            return [body for body in self.take_all(staging) if "Records" in body]

        self.check_a_kill_and_lost_events(
            ["--queue", queue],
            deliver,
            lambda bodies: self.send(queue, bodies),
            lambda: self.count(queue),
        )

    def test_a_stop_during_a_read_gives_the_message_back(self):
        queue = self.new_queue()
        self.notify(queue)
        words = "--interval", "1h", "--visibility", "1h", "--bytes-per-second", "1", "--log", "json"
        process = self.watch("--queue", queue, *words)
        self.read_until(process, "run_finished")
        self.put(key(1), events(*map(str, range(100))))
        self.read_until(process, '"kind":"ingest"')
        self.assertEqual(self.stop(process)["objects_ingested"], 0)
        self.assertEqual(["Records" in body for body in self.take_all(queue)], [True])

    def test_a_missing_queue_ends_it(self):
        error = self.json("watch", "--queue", f"{MOTO}/123456789012/missing", exits=3)
        self.assertEqual(error["code"], "NOT_FOUND")

    def test_an_outage_and_a_delete_that_fails_in_part(self):
        body = json.dumps({"Event": "s3:TestEvent"})
        messages = [{"MessageId": id, "ReceiptHandle": id, "Body": body} for id in "ab"]
        failed = {"Id": "1", "Code": "InternalError", "SenderFault": False}
        answers = [
            (503, {"__type": "ServiceUnavailable"}),
            (200, {"Messages": messages}),
            (200, {}),
            (200, {"Successful": [{"Id": "0"}], "Failed": [failed]}),
        ]

        class Handler(http.server.BaseHTTPRequestHandler):
            def do_POST(self):
                self.rfile.read(int(self.headers["Content-Length"]))
                status, answer = answers.pop(0) if answers else (200, {})
                text = json.dumps(answer).encode()
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                self.end_headers()
                self.wfile.write(text)

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        endpoint = f"http://127.0.0.1:{server.server_port}"
        process = self.watch("--queue", f"{MOTO}/123456789012/q", "--queue-endpoint", endpoint)
        self.assertIn("queue_error", self.read_until(process, "HTTP 503"))
        self.assertIn("delete from", self.read_until(process, "InternalError"))
        totals = self.stop(process)
        self.assertEqual((totals["messages_deleted"], totals["queue_errors"]), (1, 2))
