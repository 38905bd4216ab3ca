"""watch on the events of GCS and Azure: against fakes of GCS and Pub/Sub, and against Azurite."""

import base64
import contextlib
import http.server
import json
import os
import ssl
import subprocess
import sys
import threading
import urllib.parse

from harness import DEAD_END, events, key
from stores_test import AZURE_KEY, FAKE_GCS, CloudCase, azure_sas
from watch_test import WatchCase

SUBSCRIPTION = "projects/test/subscriptions/events"


class CloudWatchCase(CloudCase, WatchCase):
    def setUp(self):
        super().setUp()
        # A request over TLS for any other host ends at a port that refuses it.
        self.env = {k: v for k, v in self.env.items() if not k.lower().endswith("_proxy")}
        self.env |= {"https_proxy": f"http://{DEAD_END}", "no_proxy": "127.0.0.1"}

    def new_certificate(self):
        """For 127.0.0.1, and its own authority. Returns its path and its key's."""
        paths = self.root / "certificate.pem", self.root / "key.pem"
        words = (
            "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
        )
        command = ["openssl", *words.split(), "-out", paths[0], "-keyout", paths[1]]
        subprocess.run(command, check=True, capture_output=True)
        return paths

    def check_events_alone_load(self, *queue_words):
        """The 1st has closed, so no routine run looks there."""
        process = self.watch(*queue_words, "--interval", "1h")
        self.read_until(process, "routine run")
        sent = self.deliver({key(1, "b c+é%41.json"): events("a", "b"), key(1): events("c")})
        self.publish(sent)
        self.drain(self.count)
        totals = self.stop(process)
        self.assertEqual(self.ids(), ["a", "b", "c"])
        names = "routine_runs", "messages_deleted", "messages_poison", "queue_errors"
        self.assertEqual([totals[name] for name in names], [1, 2, 0, 0])


class PubSubTest(CloudWatchCase):
    def setUp(self):
        super().setUp()
        self.need("gcs")
        self.need("pubsub")
        _, self.gcs = self.start_fake(sys.executable, FAKE_GCS)
        self.env["CLOUD_STORAGE_EMULATOR_ENDPOINT"] = self.gcs
        options = {"endpoint": self.gcs, "anonymous": "true"}
        self.configure(source={"url": f"gs://{self.bucket}/v1/", "options": options})

    def start_fake(self, *command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        fake = self.enterContext(subprocess.Popen(command, text=True, **pipes))
        return fake, fake.stdout.readline().strip()

    def start_pubsub(self, *tls):
        self.pubsub, endpoint = self.start_fake(os.environ["PARTINGEST_FAKE_PUBSUB"], *tls)
        return "--queue", SUBSCRIPTION, "--queue-endpoint", endpoint

    def deliver(self, objects):
        messages = []
        for name, data in objects.items():
            query = urllib.parse.urlencode({"uploadType": "media", "name": f"v1/{name}"})
            self.send("POST", self.gcs, f"/upload/storage/v1/b/{self.bucket}/o?{query}", data)
            named = {"bucketId": self.bucket, "objectId": f"v1/{name}"}
            messages.append({"data": "", "attributes": {"eventType": "OBJECT_FINALIZE", **named}})
        return messages

    def publish(self, messages):
        print(json.dumps(messages), file=self.pubsub.stdin, flush=True)
        return json.loads(self.pubsub.stdout.readline())

    def count(self):
        return self.publish([])["remaining"]

    def last_caller(self):
        token = self.publish([])["authorization"].removeprefix("Bearer ")
        return json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))["iss"]

    def test_events_load_objects_from_the_emulator_in_the_environment(self):
        self.env["PUBSUB_EMULATOR_HOST"] = self.start_pubsub()[-1].removeprefix("http://")
        self.check_events_alone_load("--queue", SUBSCRIPTION)

    def test_a_kill_and_lost_events_leave_every_row_once(self):
        self.check_a_kill_and_lost_events(
            self.start_pubsub(), self.deliver, self.publish, self.count
        )

    def test_what_needs_a_person_ends_it(self):
        words = self.start_pubsub()
        self.assertIn(
            "at most 10m", self.json("watch", *words, "--visibility", "1h", exits=2)["error"]
        )
        error = self.json("watch", "--queue", SUBSCRIPTION + "2", *words[2:], exits=3)
        self.assertEqual(error["code"], "NOT_FOUND")

    def test_tls_and_a_service_account(self):
        certificate, private_key = self.new_certificate()
        words = self.start_pubsub(certificate.read_text(), private_key.read_text())
        account = {
            "type": "service_account",
            "client_email": "reader@test.example",
            "private_key_id": "1",
            "private_key": private_key.read_text(),
            "token_uri": f"http://{DEAD_END}/token",
        }
        (self.root / "account.json").write_text(json.dumps(account))
        self.env["GOOGLE_APPLICATION_CREDENTIALS"] = str(self.root / "account.json")
        self.assertIn("SSL_CERT_FILE", self.json("watch", *words, exits=3)["error"])
        self.assertEqual(self.publish([])["authorization"], "")

        self.env["SSL_CERT_FILE"] = str(certificate)
        self.check_events_alone_load(*words)
        self.assertEqual(self.last_caller(), "reader@test.example")

        account["client_email"] = "other@test.example"
        (self.root / "other.json").write_text(json.dumps(account))
        options = {"endpoint": self.gcs, "credentials_file": str(self.root / "other.json")}
        self.configure(source={"options": options})
        self.json("watch", "--queue", SUBSCRIPTION + "2", *words[2:], exits=3)
        self.assertEqual(self.last_caller(), "other@test.example")


class StorageQueueTest(CloudWatchCase):
    def setUp(self):
        super().setUp()
        self.blobs = self.need("azure", "PARTINGEST_TEST_AZURITE_ENDPOINT")
        self.queues = self.need("azure", "PARTINGEST_TEST_AZURITE_QUEUE_ENDPOINT")
        self.env["http_proxy"] = self.env["https_proxy"]
        self.sas = azure_sas("rwca", "bq")
        self.path = f"/test/{self.bucket}"
        self.send("PUT", self.blobs, f"{self.path}?restype=container&{self.sas}")
        self.send("PUT", self.queues, f"{self.path}?{self.sas}")
        options = {"endpoint": f"{self.blobs}/test", "account": "test", "account_key": AZURE_KEY}
        self.configure(source={"url": f"az://{self.bucket}/v1/", "options": options})

    def deliver(self, objects):
        """Every other event is a CloudEvent."""
        messages = []
        for name, data in objects.items():
            path = urllib.parse.quote(f"{self.path}/v1/{name}")
            self.send(
                "PUT", self.blobs, f"{path}?{self.sas}", data, {"x-ms-blob-type": "BlockBlob"}
            )
            event = {
                "type" if len(messages) % 2 else "eventType": "Microsoft.Storage.BlobCreated",
                "subject": f"/blobServices/default/containers/{self.bucket}/blobs/v1/{name}",
                "data": {"api": "PutBlob"},
            }
            messages.append(base64.b64encode(json.dumps(event).encode()).decode())
        return messages

    def publish(self, messages):
        for text in messages:
            body = f"<QueueMessage><MessageText>{text}</MessageText></QueueMessage>"
            self.send("POST", self.queues, f"{self.path}/messages?{self.sas}", body)

    def count(self):
        response = self.send("GET", self.queues, f"{self.path}?comp=metadata&{self.sas}")
        return int(response.headers["x-ms-approximate-messages-count"])

    def test_events_load_objects(self):
        self.check_events_alone_load("--queue", self.queues + self.path)

    def test_a_kill_and_lost_events_leave_every_row_once(self):
        words = "--queue", self.queues + self.path
        self.check_a_kill_and_lost_events(words, self.deliver, self.publish, self.count)

    def test_tls_and_a_service_principal(self):
        certificate, private_key = self.new_certificate()
        seen = []

        class Handler(http.server.BaseHTTPRequestHandler):
            """Plays both the authority that gives tokens and a queue service with no queue."""

            def do_POST(self):
                seen.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
                self.answer(200, json.dumps({"access_token": "t0ken", "expires_in": 3600}))

            def do_GET(self):
                seen.append(self.headers["Authorization"])
                self.answer(404, "")

            def answer(self, status, text):
                self.send_response(status)
                self.send_header("Content-Length", str(len(text)))
                self.send_header("Connection", "close")
                self.end_headers()
                self.wfile.write(text.encode())

            def handle(self):
                # A client that refuses the certificate hangs up.
                with contextlib.suppress(OSError):
                    super().handle()

            def log_message(self, *_):
                pass

        server = self.enterContext(http.server.HTTPServer(("127.0.0.1", 0), Handler))
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        tls.load_cert_chain(certificate, private_key)
        server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever).start()
        self.addCleanup(server.shutdown)
        origin = f"https://127.0.0.1:{server.server_port}"
        words = "--queue", f"{origin}/test/events"
        self.assertIn("SSL_CERT_FILE", self.json("watch", *words, exits=3)["error"])
        self.assertEqual(seen, [])

        # The container is public, so that only the queue needs a token.
        public = {"x-ms-blob-public-access": "container"}
        self.send(
            "PUT", self.blobs, f"{self.path}-public?restype=container&{self.sas}", headers=public
        )
        options = {"endpoint": f"{self.blobs}/test", "anonymous": "true"}
        self.configure(source={"url": f"az://{self.bucket}-public/v1/", "options": options})
        for file in self.root.glob("warehouse.db*"):
            file.unlink()
        self.env |= {
            "SSL_CERT_FILE": str(certificate),
            # No other kind is tried, so the SDK does not look for a managed identity.
            "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
            "AZURE_AUTHORITY_HOST": origin,
            "AZURE_TENANT_ID": "tenant",
            "AZURE_CLIENT_ID": "client",
            "AZURE_CLIENT_SECRET": "secret",
        }
        self.assertEqual(self.json("watch", *words, exits=3)["code"], "NOT_FOUND")
        self.assertIn("storage.azure.com", seen[0])
        self.assertEqual(seen[1:], ["Bearer t0ken"])
