"""A PostgreSQL server of a test's own, on loopback, that it can configure and restart."""

import os
import shutil
import socket
import subprocess
import tempfile
import unittest
from pathlib import Path

from harness import ENV, TIMEOUT

PROGRAMS = os.environ.get("PARTINGEST_TEST_POSTGRES_BIN")


class Server:
    def __init__(self, test_class):
        """Makes its folder, and stops it when the class's tests have run."""
        if not PROGRAMS:
            give_up = AssertionError if os.environ.get("CI") == "true" else unittest.SkipTest
            raise give_up("PARTINGEST_TEST_POSTGRES_BIN is not set")
        self.folder = Path(test_class.enterClassContext(tempfile.TemporaryDirectory()))
        self.data = self.folder / "data"
        # PostgreSQL will not run as root.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{self.port}/postgres"
        self.run("initdb", "-D", self.data, "-Upostgres", "-Atrust", "-EUTF8", "--no-locale", "-N")
        self.configure(
            listen_addresses="127.0.0.1", port=self.port, unix_socket_directories="", fsync="off"
        )
        test_class.addClassCleanup(self.stop)

    def run(self, program, *words, **options):
        done = subprocess.run(
            [Path(PROGRAMS, program), *words],
            **{"cwd": self.folder, "user": self.user, "env": ENV, "timeout": TIMEOUT} | options,
            capture_output=True,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def configure(self, **settings):
        with (self.data / "postgresql.conf").open("a") as file:
            file.writelines(f"{name} = '{value}'\n" for name, value in settings.items())

    def start(self):
        self.run("pg_ctl", "-D", self.data, "-l", "log", "-w", "start")

    def follow(self, writer):
        """Starts as a standby of another server."""
        shutil.rmtree(self.data)
        self.run("pg_basebackup", "-d", writer.url, "-D", self.data, "-R", "-N", "-cfast")
        self.configure(port=self.port)
        self.start()

    def stop(self):
        """As a crash would."""
        if (self.data / "postmaster.pid").exists():
            self.run("pg_ctl", "-D", self.data, "-m", "immediate", "stop")

    def sql(self, script):
        return self.run("psql", "-XqAt", "-vON_ERROR_STOP=1", self.url, input=script).strip()
