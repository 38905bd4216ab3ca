"""The part of Cloud Storage's JSON API that the adapter uses, in memory and on loopback.

Prints its URL, then serves until its standard input ends. Every bucket exists.
"""

import email.parser
import gzip
import http.server
import json
import random
import re
import sys
import threading
import urllib.parse
from datetime import UTC, datetime

LOCK = threading.Lock()
BUCKETS = {}


class Refusal(Exception):
    """An HTTP status and a message."""


def list_objects(objects, query):
    prefix, delimiter = query.get("prefix", ""), query.get("delimiter")
    entries = {}
    for name, (resource, _) in objects.items():
        if name.startswith(prefix) and name >= query.get("startOffset", ""):
            end = name.find(delimiter, len(prefix)) + 1 if delimiter else 0
            entries |= {name[:end]: None} if end else {name: resource}
    after = bytes.fromhex(query.get("pageToken", "")).decode()
    names = sorted(name for name in entries if name > after)
    page = names[: int(query.get("maxResults", 1000))]
    answer = {
        "items": [entries[name] for name in page if entries[name]],
        "prefixes": [name for name in page if not entries[name]],
        "nextPageToken": page[-1].encode().hex() if len(names) > len(page) else "",
    }
    return {field: value for field, value in answer.items() if value}


def check_generation(resource, query):
    wanted = query.get("ifGenerationMatch")
    if wanted not in (None, resource["generation"] if resource else "0"):
        raise Refusal(412, "a precondition did not hold")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def respond(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        try:
            with LOCK:
                status, headers, data = self.route(body)
        except Refusal as refusal:
            status, message = refusal.args
            headers, data = {}, {"error": {"code": status, "message": message, "errors": []}}
        if isinstance(data, dict):
            data = json.dumps(data).encode()
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(data)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PATCH = do_DELETE = respond

    def route(self, body):
        url = urllib.parse.urlsplit(self.path)
        query = dict(urllib.parse.parse_qsl(url.query))
        path = re.fullmatch(r"(?:/upload)?/storage/v1/b/([^/]+)/o(?:/([^/]+))?", url.path)
        if not path:
            raise Refusal(404, "no such resource")
        objects = BUCKETS.setdefault(path[1], {})
        if self.command == "POST":
            return 200, {}, self.insert(objects, query, body)
        if not path[2]:
            return 200, {}, list_objects(objects, query)
        name = urllib.parse.unquote(path[2])
        if name not in objects:
            raise Refusal(404, "no such object")
        resource, data = objects[name]
        check_generation(resource, query)
        if self.command == "PATCH":
            resource |= json.loads(body)
        if self.command == "DELETE":
            del objects[name]
            return 204, {}, b""
        return self.download(resource, data) if query.get("alt") == "media" else (200, {}, resource)

    def insert(self, objects, query, body):
        resource = {field: query[field] for field in ("name", "contentEncoding") if field in query}
        if query["uploadType"] == "multipart":
            head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
            parts = email.parser.BytesParser().parsebytes(head + body).get_payload()
            metadata, body = (part.get_payload(decode=True) for part in parts)
            resource |= json.loads(metadata) or {}
        check_generation(objects.get(resource["name"], [None])[0], query)
        resource |= {
            # Generations are not promised to increase.
            "generation": str(random.randrange(1, 2**63)),
            "size": str(len(body)),
            "timeCreated": datetime.now(UTC).isoformat(timespec="milliseconds"),
        }
        objects[resource["name"]] = resource, body
        return resource

    def download(self, resource, data):
        headers = {"x-goog-generation": resource["generation"]}
        if resource.get("contentEncoding") == "gzip":
            headers["x-goog-stored-content-encoding"] = "gzip"
            refused = "gzip" not in self.headers.get("Accept-Encoding", "")
            twice = resource.get("contentType") == "application/gzip"
            if (refused or twice) and "no-transform" not in resource.get("cacheControl", ""):
                return 200, headers, gzip.decompress(data)
            headers["Content-Encoding"] = "gzip"
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        if not wanted:
            return 200, headers, data
        first, last = int(wanted[1]), min(int(wanted[2]), len(data) - 1)
        if first > last:
            raise Refusal(416, "the range is beyond the object")
        headers["Content-Range"] = f"bytes {first}-{last}/{len(data)}"
        return 206, headers, data[first : last + 1]


class Server(http.server.ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, client_address)


if __name__ == "__main__":
    server = Server(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    print(f"http://127.0.0.1:{server.server_port}", flush=True)
    sys.stdin.read()
