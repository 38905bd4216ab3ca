"""One export in every store: local files, MinIO, the fake of GCS, and Azurite."""

import base64
import gzip
import hmac
import http.client
import os
import subprocess
import sys
import urllib.parse
import uuid
from pathlib import Path

from harness import ENV, TIMEOUT, CommandTest, events, key
from s3_test import signed_headers

AZURE_KEY = "dGVzdA=="
AZURE_VERSION = "2019-12-12"
FAKE_GCS = Path(__file__).parent.parent / "adapters/gcs/fake_gcs.py"

# An id repeats only within a file, since across files the winner depends on the store's times.
EXPORT = {
    key(1, "a.json.gz"): gzip.compress(events("a", "b") + events("a", status="bounced")),
    key(1, "_SUCCESS"): b"",
    key(2, "deep/b c+é%20.json"): events("c", "d", note="日本語"),
    key(4, "large.json"): events(*(f"id-{n}" for n in range(5000))),
}


def azure_signature(*lines):
    digest = hmac.digest(base64.b64decode(AZURE_KEY), "\n".join(lines).encode(), "sha256")
    return base64.b64encode(digest).decode()


def azure_sas(permissions, services="b"):
    fields = {"sp": permissions, "ss": services, "srt": "sco", "st": ""}
    fields |= {"se": "2099-01-01T00:00:00Z", "sip": "", "spr": "", "sv": AZURE_VERSION}
    fields["sig"] = azure_signature("test", *fields.values(), "")
    return urllib.parse.urlencode({name: value for name, value in fields.items() if value})


class CloudCase(CommandTest):
    def setUp(self):
        super().setUp()
        self.bucket = f"cli-{uuid.uuid4().hex}"
        self.env = dict(ENV)

    def start(self, *words, **options):
        return super().start(*words, env=self.env, **options)

    def need(self, adapter, variable=None):
        """Returns the server's URL."""
        if adapter not in self.call("--version")[0].split():
            self.skipTest(f"the {adapter} adapter is not built")
        if variable and not os.environ.get(variable):
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up(f"{variable} is not set: use ./dev test")
        return variable and os.environ[variable]

    def send(self, method, endpoint, path, body=b"", headers=None):
        host = urllib.parse.urlsplit(endpoint).netloc
        connection = http.client.HTTPConnection(host, timeout=TIMEOUT)
        self.addCleanup(connection.close)
        connection.request(method, path, body, headers or {})
        response = connection.getresponse()
        self.assertIn(response.status, (200, 201), response.read())
        return response


class StoresTest(CloudCase):
    def load(self, url, **options):
        """Loads a source into a new database, and returns what does not depend on the store."""
        for file in self.root.glob("warehouse.db*"):
            file.unlink()
        self.configure(source={"url": url, "options": options})
        first = self.json("run")
        stored = sum(len(data) for data in EXPORT.values())
        self.assertEqual((first["objects_ingested"], first["bytes_read"]), (3, stored))
        self.assertEqual(self.json("run")["bytes_read"], 0)
        names = [name for (name,) in self.sql("SELECT name FROM pragma_table_info('deliveries')")]
        kept = [name for name in names if name not in ("_version", "_rank_time", "_commit")]
        return self.sql(f"SELECT {', '.join(kept)} FROM deliveries ORDER BY _id")

    def check_like_local(self, url, **options):
        for name, data in EXPORT.items():
            self.put(name, data)
        expected = self.load("exports")
        self.assertEqual(len(expected), 5004)
        self.assertTrue(self.load(url, **options) == expected, "the tables differ")

    def test_s3(self):
        endpoint = self.need("s3", "PARTINGEST_TEST_S3_ENDPOINT")
        host = urllib.parse.urlsplit(endpoint).netloc
        for name, data in ({"": b""} | {f"/v1/{k}": v for k, v in EXPORT.items()}).items():
            path = urllib.parse.quote(f"/{self.bucket}{name}")
            self.send("PUT", endpoint, path, data, signed_headers(host, path, data))
        self.check_like_local(f"s3://{self.bucket}/v1/", endpoint=endpoint)

    def fill_gcs(self):
        self.need("gcs")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        fake = self.enterContext(subprocess.Popen([sys.executable, FAKE_GCS], text=True, **pipes))
        endpoint = self.env["CLOUD_STORAGE_EMULATOR_ENDPOINT"] = fake.stdout.readline().strip()
        for name, data in EXPORT.items():
            query = {"uploadType": "media", "name": f"v1/{name}"}
            if name.endswith(".gz"):
                query["contentEncoding"] = "gzip"
            path = f"/upload/storage/v1/b/{self.bucket}/o?{urllib.parse.urlencode(query)}"
            self.send("POST", endpoint, path, data)
        return f"gs://{self.bucket}/v1/", endpoint

    def test_gcs(self):
        url, endpoint = self.fill_gcs()
        self.check_like_local(url, endpoint=endpoint, anonymous="true")

    def test_gcs_with_an_object_that_it_always_decompresses(self):
        url, endpoint = self.fill_gcs()
        self.configure(source={"url": url, "options": {"endpoint": endpoint, "anonymous": "true"}})
        name = key(4, "large.json")
        query = urllib.parse.urlencode({"name": f"v1/{name}", "contentEncoding": "gzip"})
        upload = f"/upload/storage/v1/b/{self.bucket}/o?uploadType=media&{query}"
        self.send("POST", endpoint, upload, gzip.compress(EXPORT[name]))
        for each in [name, key(1, "a.json.gz")]:
            path = f"/storage/v1/b/{self.bucket}/o/{urllib.parse.quote(f'v1/{each}', safe='')}"
            self.send("PATCH", endpoint, path, b'{"contentType": "application/gzip"}')
        self.assertEqual(self.json("run")["objects_ingested"], 3)
        self.assertEqual(len(self.ids()), 5004)
        self.assertEqual(self.json("run")["bytes_read"], 0)
        self.json("verify", "--from", "2025-08-01", "--to", "2025-08-04")
        options = ["--options", f"endpoint={endpoint},anonymous=true"]
        self.assertIn("of 3 files", self.call("init", url, *options)[0])

    def fill_azurite(self):
        endpoint = self.need("azure", "PARTINGEST_TEST_AZURITE_ENDPOINT")
        sas = azure_sas("wc")
        self.send("PUT", endpoint, f"/test/{self.bucket}?restype=container&{sas}")
        for name, data in EXPORT.items():
            path = urllib.parse.quote(f"/test/{self.bucket}/v1/{name}")
            self.send("PUT", endpoint, f"{path}?{sas}", data, {"x-ms-blob-type": "BlockBlob"})
        return f"az://{self.bucket}/v1/", f"{endpoint}/test"

    def test_azure_with_a_key_from_the_environment(self):
        url, endpoint = self.fill_azurite()
        self.env |= {"AZURE_STORAGE_ACCOUNT": "test", "AZURE_STORAGE_KEY": AZURE_KEY}
        self.check_like_local(url, endpoint=endpoint)

    def test_azure_with_a_sas_that_is_never_shown_or_stored(self):
        url, endpoint = self.fill_azurite()
        sas = azure_sas("rl")
        self.check_like_local(url, endpoint=endpoint, sas_token=sas)
        for file in self.root.glob("warehouse.db*"):
            self.assertNotIn(b"sig=", file.read_bytes())

        forged = sas.replace("sig=", "sig=s3cret")
        self.configure(source={"options": {"endpoint": endpoint, "sas_token": forged}})
        output = "".join(self.on_pipeline("run", exits=3))
        self.assertIn("HTTP 403", output)
        self.assertNotIn("s3cret", output)
