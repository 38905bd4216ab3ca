"""A server on loopback, with or without TLS, that plays the clouds' empty stores and their token
services. It keeps the requests, so that a test can see whose credentials were used."""

import contextlib
import http.server
import json
import re
import select
import socket
import ssl
import subprocess
import tempfile
import threading
import urllib.parse
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from harness import DEAD_END, ENV, CommandTest

AZURE_LISTING = '<EnumerationResults ServiceEndpoint="e" ContainerName="c"><Blobs/><NextMarker/>'


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
        url = urllib.parse.urlsplit(self.path)
        authorization = self.headers.get("Authorization", "")
        key_id = re.search(r"Credential=([^/]+)/", authorization)
        request = SimpleNamespace(
            path=url.path,
            fields=dict(urllib.parse.parse_qsl(f"{url.query}&{body}")),
            headers=self.headers,
            caller=key_id[1] if key_id else authorization.removeprefix("Bearer "),
        )
        self.server.requests.append(request)
        status, answer = self.server.route(request)
        data = (json.dumps(answer) if isinstance(answer, dict) else answer).encode()
        self.send_response(status)
        self.send_header("Content-Type", f"application/{'json' if data[:1] == b'{' else 'xml'}")
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = respond

    def do_CONNECT(self):
        """As a proxy, which reaches only loopback."""
        self.server.requests.append(self.path)
        host, _, port = self.path.rpartition(":")
        self.close_connection = True
        if host != "127.0.0.1":
            return self.send_error(403)
        with socket.create_connection((host, int(port))) as server:
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            other = {server: self.connection, self.connection: server}
            while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


class CloudStub(http.server.ThreadingHTTPServer):
    def __init__(self, test, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"{'https' if certificate else 'http'}://{self.host}"
        self.requests, self.connections, self.tls = [], 0, None
        # Of a role's session; and what STS does first with each request.
        self.life, self.at_sts = timedelta(hours=1), lambda request: None
        if certificate:
            self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            self.tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        test.addCleanup(self.server_close)
        test.addCleanup(self.shutdown)

    def get_request(self):
        connection, address = super().get_request()
        self.connections += 1
        if self.tls:
            connection = self.tls.wrap_socket(connection, True, do_handshake_on_connect=False)
        return connection, address

    def finish_request(self, request, client_address):
        # The client may refuse the certificate, or go.
        with contextlib.suppress(OSError):
            super().finish_request(request, client_address)

    def listers(self):
        """The key ids or tokens with which a store was listed."""
        return {request.caller for request in self.requests if "prefix" in request.fields}

    def route(self, request):
        fields, expiry = request.fields, f"{datetime.now(UTC) + self.life:%Y-%m-%dT%H:%M:%SZ}"
        if "RoleArn" in fields:
            return self.at_sts(request) or (200, self.session(fields, expiry))
        if request.path == "/task":
            keys = {"AccessKeyId": "CONTAINER", "SecretAccessKey": "hush", "Token": "hush"}
            return 200, keys | {"Expiration": expiry}
        if request.path.endswith("/token"):
            token = {"access_token": "issued", "token_type": "Bearer", "expires_in": 3600}
            return 200, token | {
                "issued_token_type": "urn:ietf:params:oauth:token-type:access_token"
            }
        if "list-type" in fields:
            return 200, "<ListBucketResult><Name>bucket</Name></ListBucketResult>"
        if fields.get("comp") == "list":
            return 200, f"{AZURE_LISTING}</EnumerationResults>"
        if request.path.startswith("/storage/v1/") or "X-Amz-Target" in request.headers:
            return 200, {}
        return 404, ""

    @staticmethod
    def session(fields, expiry):
        """Its key id is the role's name."""
        action, name = fields["Action"], fields["RoleArn"].rpartition("/")[2]
        return (
            f"<{action}Response><{action}Result><Credentials><AccessKeyId>{name}</AccessKeyId>"
            "<SecretAccessKey>hush</SecretAccessKey><SessionToken>hush</SessionToken>"
            f"<Expiration>{expiry}</Expiration></Credentials></{action}Result></{action}Response>"
        )


def openssl(*words):
    subprocess.run(["openssl", *words], check=True, capture_output=True)


def new_certificate(folder, name, address="127.0.0.1"):
    """Self-signed, as NAME/NAME.pem, in a folder that will do as SSL_CERT_DIR."""
    file = folder / name / f"{name}.pem"
    file.parent.mkdir()
    openssl(
        *["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", f"/CN={name}"],
        *["-addext", f"subjectAltName=IP:{address}"],
        *["-out", file, "-keyout", file.with_suffix(".key")],
    )
    openssl("rehash", file.parent)
    return file


class CloudCase(CommandTest):
    """The command has no credentials, no home, no programs to call and no way off loopback."""

    @classmethod
    def setUpClass(cls):
        cls.certificates = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        cls.certificate = new_certificate(cls.certificates, "server")

    def setUp(self):
        super().setUp()
        self.proxy = CloudStub(self)
        kept = ("AWS_EC2_", "AWS_REGION", "GCE_", "LD_", "TZDIR", "ASAN", "LSAN", "TSAN", "UBSAN")
        self.env = {name: value for name, value in ENV.items() if name.startswith(kept)} | {
            "HOME": str(self.root),
            "PATH": str(self.root),
            "http_proxy": f"http://{DEAD_END}",
            # Google's SDK ignores no_proxy, so this one has to work.
            "https_proxy": self.proxy.url,
            "no_proxy": "127.0.0.1",
            # With these two, Azure's SDK never looks for an instance's metadata.
            "IDENTITY_ENDPOINT": f"http://{DEAD_END}/token",
            "IDENTITY_HEADER": "hush",
            "SSL_CERT_FILE": str(self.certificate),
        }
        self.stub = CloudStub(self, self.certificate)

    def need(self, adapter):
        if adapter not in self.call("--version")[0].split():
            self.skipTest(f"the {adapter} adapter is not built")

    def use(self, url, **options):
        self.configure(source={"url": url, "options": {"endpoint": self.stub.url} | options})

    def file(self, name, text):
        path = self.root / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return str(path)

    def attempt(self, *words, exits=0, **variables):
        """What a run says, which never holds a secret. A variable that is None is not set."""
        self.stub.requests, self.stub.connections = [], 0
        env = {name: str(value) for name, value in (self.env | variables).items() if value}
        words = words or ("run", "--date", "2025-08-01")
        said = "".join(self.on_pipeline(*words, exits=exits, env=env))
        self.assertNotIn("hush", said)
        self.assertEqual([to for to in self.proxy.requests if not to.startswith("127.0.0.1:")], [])
        return said
