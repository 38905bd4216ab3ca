"""A Trino server on loopback, with one connector's plugin and some catalogs."""

import http.client
import json
import socket
import subprocess
import time
import urllib.parse

from engines import SLOW_TIMEOUT
from harness import ENV


class Trino:
    def __init__(self, prefix, folder, plugin, catalogs):
        home = prefix / "opt/trino-server"
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        for name in ("plugin", "catalog", "metastore"):
            (folder / name).mkdir()
        (folder / "plugin" / plugin).symlink_to(home / "plugin" / plugin)
        self.write(
            folder / "config.properties",
            {
                "node.environment": "test",
                "node.bind-ip": "127.0.0.1",
                "node.internal-address": "127.0.0.1",
                "http-server.http.port": self.port,
                "http-server.log.enabled": "false",
                "discovery.uri": f"http://127.0.0.1:{self.port}",
                "plugin.dir": folder / "plugin",
                "catalog.config-dir": folder / "catalog",
            },
        )
        for name, settings in catalogs.items():
            self.write(folder / f"catalog/{name}.properties", settings)
        self.log = folder / "server.log"
        java = [prefix / "bin/java", "-Xmx2g", "-XX:TieredStopAtLevel=1", "-cp", home / "lib/*"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*java, "-Dconfig=config.properties", "io.trino.server.TrinoServer"],
                cwd=folder,
                env=ENV,
                stdout=log,
                stderr=log,
            )

    @staticmethod
    def write(path, settings):
        path.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))

    def wait(self):
        deadline = time.monotonic() + SLOW_TIMEOUT
        while "SERVER STARTED" not in self.log.read_text():
            if self.process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"Trino did not start:\n{self.log.read_text()[-4000:]}")
            time.sleep(0.5)

    def query(self, sql, tries=60):
        rows, request = [], ("POST", "/v1/statement", sql.encode())
        while request:
            server = http.client.HTTPConnection("127.0.0.1", self.port, timeout=SLOW_TIMEOUT)
            server.request(*request, headers={"X-Trino-User": "test"})
            answer = json.load(server.getresponse())
            server.close()
            if "error" in answer:
                # For a few seconds after its start it has not found its own worker.
                if answer["error"]["errorName"] == "NO_NODES_AVAILABLE" and tries:
                    time.sleep(1)
                    return self.query(sql, tries - 1)
                raise RuntimeError(f"{sql}: {answer['error']['message']}")
            rows += answer.get("data", [])
            more = answer.get("nextUri")
            request = more and ("GET", urllib.parse.urlsplit(more).path)
        return rows

    def close(self):
        self.process.kill()
        self.process.wait()
