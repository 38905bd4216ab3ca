"""Whose certificates each cloud's client trusts."""

from pathlib import Path

from cloud_stub import CloudCase, CloudStub, new_certificate

DEBIAN_BUNDLE = Path("/etc/ssl/certs/ca-certificates.crt")


class TlsTest(CloudCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.other = new_certificate(cls.certificates, "other", address="127.0.0.2")

    def setUp(self):
        super().setUp()
        self.env |= {"AWS_ACCESS_KEY_ID": "KEY", "AWS_SECRET_ACCESS_KEY": "hush"}

    def check_trust(self):
        self.attempt(no_proxy=None)
        self.assertTrue(self.stub.listers())
        self.assertIn(self.stub.host, self.proxy.requests)
        self.attempt(SSL_CERT_FILE=None, SSL_CERT_DIR=self.certificate.parent)

        said = self.attempt(exits=3, SSL_CERT_FILE=self.other)
        self.assertRegex(said, f"certificate is not trusted.* {self.other};")
        self.assertEqual(self.stub.requests, [])
        # The run also asks whether only this folder is refused, and Azure for the account's kind.
        self.assertLessEqual(self.stub.connections, 3)

        said = self.attempt(exits=3, SSL_CERT_FILE=None)
        self.assertIn(str(DEBIAN_BUNDLE) if DEBIAN_BUNDLE.exists() else "not trusted", said)
        said = self.attempt("watch", exits=3, SSL_CERT_FILE="missing.pem")
        self.assertIn("cannot read the certificate authorities in missing.pem", said)

        # A trusted certificate, but of another host.
        self.stub = CloudStub(self, self.other)
        self.settings["source"]["options"]["endpoint"] = self.stub.url
        self.configure()
        self.assertIn("not trusted", self.attempt("watch", exits=3, SSL_CERT_FILE=self.other))

    def test_s3(self):
        self.need("s3")
        self.use("s3://bucket/")
        self.attempt(SSL_CERT_FILE=self.other, AWS_CA_BUNDLE=self.certificate)
        self.assertIn("AWS_CA_BUNDLE", self.attempt(exits=3, AWS_CA_BUNDLE=self.other))
        self.check_trust()

    def test_gcs(self):
        self.need("gcs")
        self.use("gs://bucket/", anonymous="true")
        self.check_trust()

    def test_azure(self):
        self.need("azure")
        self.use("az://container/", anonymous="true")
        self.check_trust()

    def test_sqs(self):
        self.need("s3")
        self.use("s3://bucket/", endpoint=CloudStub(self).url)
        watch = ("watch", "--queue", f"{self.stub.url}/1/events")
        self.assertIn("not trusted", self.attempt(*watch, exits=3, SSL_CERT_FILE=self.other))
        self.assertEqual(self.stub.connections, 1)

        self.stub.route = lambda request: (400, {"__type": "QueueDoesNotExist"})
        self.assertIn("check the queue's URL", self.attempt(*watch, exits=3))
