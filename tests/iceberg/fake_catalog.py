"""A REST catalog on loopback. pyiceberg applies the commits, and botocore checks signatures."""

import contextlib
import hashlib
import http.server
import json
import re
import ssl
import threading
import urllib.parse
import uuid

from botocore.auth import SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from harness import ENV
from pyiceberg import exceptions
from pyiceberg.partitioning import PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.table import CommitTableRequest

STATUSES = {
    exceptions.NoSuchTableError: 404,
    exceptions.NoSuchNamespaceError: 404,
    exceptions.TableAlreadyExistsError: 409,
    exceptions.NamespaceAlreadyExistsError: 409,
    exceptions.CommitFailedException: 409,
}
# As S3 Tables has it.
WAREHOUSE = "arn:aws:s3tables:us-east-1:123456789012:bucket/lake"
PREFIX = urllib.parse.quote(WAREHOUSE, safe="")


class Refusal(Exception):
    """A status and a message."""


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def respond(self):
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with self.server.lock:
                status, answer = 200, self.server.route(self)
        except tuple(STATUSES) as error:
            status, answer = STATUSES[type(error)], {"error": {"message": str(error)}}
        except Refusal as refusal:
            status, answer = refusal.args[0], {"error": {"message": refusal.args[1]}}
        if status is None:
            self.close_connection = True
            return
        data = json.dumps(answer).encode()
        tag = f'"{hashlib.sha256(data).hexdigest()}"'
        if status == 200 and self.headers["If-None-Match"] == tag:
            status, data = 304, b""
        self.server.statuses.append(status)
        self.send_response(status)
        self.send_header("ETag", tag)
        self.send_header("Content-Length", len(data))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = respond

    def handle(self):
        with contextlib.suppress(ConnectionError):  # A worker was killed.
            super().handle()


class FakeCatalog(http.server.ThreadingHTTPServer):
    def __init__(self, catalog, certificate=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if certificate:
            tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if certificate else 'http'}://127.0.0.1:{self.server_port}/api"
        self.catalog, self.lock, self.statuses = catalog, threading.Lock(), []
        # A test replaces these: what lets a request in, what goes with a table, and a commit.
        self.admit = lambda request: None
        self.extras = dict
        self.commit = lambda apply: apply()
        # For OAuth2: how many more requests each token is good for.
        self.tokens, self.token_uses, self.expires_in = {}, 5, 3600
        threading.Thread(target=self.serve_forever, args=(0.02,)).start()

    def close(self):
        self.shutdown()
        self.server_close()

    def route(self, request):
        url = urllib.parse.urlsplit(request.path)
        if url.path == "/tokens":
            return self.issue_token(dict(urllib.parse.parse_qsl(request.body.decode())))
        self.admit(request)
        if url.path == "/api/v1/config":
            if urllib.parse.parse_qsl(url.query) != [("warehouse", WAREHOUSE)]:
                raise Refusal(400, "no such warehouse")
            return {"defaults": {"prefix": "wrong"}, "overrides": {"prefix": PREFIX}}
        found = re.fullmatch(
            f"/api/v1/{PREFIX}/namespaces(?:/([^/]+)/tables(?:/([^/]+))?)?", url.path
        )
        if not found:
            raise Refusal(404, "no such route")
        body = json.loads(request.body or "{}")
        if not found[1]:
            return self.catalog.create_namespace(tuple(body["namespace"]))
        levels = urllib.parse.unquote(found[1]).split("\x1f")
        if not found[2]:
            schema = Schema.model_validate(body["schema"])
            spec = PartitionSpec.model_validate(body["partition-spec"])
            self.catalog.create_table(
                (*levels, body["name"]),
                schema,
                body.get("location"),
                spec,
                properties=body["properties"],
            )
        name = (*levels, body.get("name") or urllib.parse.unquote(found[2]))
        if found[2] and body:
            change = CommitTableRequest.model_validate(body)
            table = self.catalog.load_table(name)
            self.commit(
                lambda: self.catalog.commit_table(table, change.requirements, change.updates)
            )
        table = self.catalog.load_table(name)
        answer = {
            "metadata-location": table.metadata_location,
            "metadata": json.loads(table.metadata.model_dump_json()),
        }
        vends = request.headers["X-Iceberg-Access-Delegation"] == "vended-credentials"
        return answer | (self.extras() if vends else {})

    def issue_token(self, form):
        if form != {
            "grant_type": "client_credentials",
            "client_id": "me",
            "client_secret": "hush &=",
            "scope": "catalog",
        }:
            raise Refusal(401, f"no client has {form}")
        token = f"hush-{uuid.uuid4()}"
        self.tokens[token] = self.token_uses
        return {"access_token": token, "token_type": "bearer", "expires_in": self.expires_in}

    def check_token(self, request):
        token = request.headers.get("Authorization", "").removeprefix("Bearer ")
        if self.tokens.get(token, 0) <= 0:
            raise Refusal(419 if len(self.tokens) % 2 else 401, f"{token} has expired")
        self.tokens[token] -= 1

    def check_signature(self, request):
        given = request.headers.get("Authorization", "")
        names = given.partition("SignedHeaders=")[2].partition(",")[0].split(";")
        if not {"host", "x-amz-date", "x-amz-content-sha256"} <= set(names):
            raise Refusal(403, "a header is not signed")
        if request.headers["x-amz-content-sha256"] != hashlib.sha256(request.body).hexdigest():
            raise Refusal(403, "the body has another hash")
        headers = {name: request.headers[name] for name in names}
        again = AWSRequest(
            request.command, f"http://{headers['host']}{request.path}", headers, request.body
        )
        again.context["timestamp"] = headers["x-amz-date"]
        keys = Credentials(ENV["AWS_ACCESS_KEY_ID"], ENV["AWS_SECRET_ACCESS_KEY"])
        signer = SigV4Auth(keys, "s3tables", "eu-west-1")
        signature = signer.signature(
            signer.string_to_sign(again, signer.canonical_request(again)), again
        )
        if not given.endswith(f"Signature={signature}"):
            raise Refusal(403, "the signature does not match")
