"""PostgreSQL as a service runs it: failovers, refused logins, subscribers and poolers."""

import signal
import time

from harness import TIMEOUT, events, key
from postgres_pooler import Pooler
from postgres_server import Server
from watch_test import WatchCase


class ServiceCase(WatchCase):
    """Two servers."""

    @classmethod
    def setUpClass(cls):
        cls.first, cls.second = Server(cls), Server(cls)

    def wait_for(self, server, query, answer):
        deadline = time.monotonic() + TIMEOUT
        while server.sql(query) != answer and time.monotonic() < deadline:
            time.sleep(0.05)
        self.assertEqual(server.sql(query), answer)


class FailoverTest(ServiceCase):
    def test_watch_leaves_a_writer_that_has_become_a_reader(self):
        old, new = self.first, self.second
        old.start()
        new.follow(old)
        hosts = f"127.0.0.1:{old.port},127.0.0.1:{new.port}"
        self.configure(sink={"url": f"postgresql://postgres@{hosts}/postgres"})
        self.put(key(4), events("a"))
        process = self.watch("--interval", "1s")
        self.read_until(process, "routine run: 1 object")

        # Suspended, so that it reconnects only when the old writer is back.
        process.send_signal(signal.SIGSTOP)
        written = old.sql("SELECT pg_current_wal_lsn()")
        self.wait_for(new, f"SELECT pg_last_wal_replay_lsn() >= '{written}'", "t")
        old.stop()
        new.sql("SELECT pg_promote()")
        old.follow(new)
        self.put(key(4, "b.json"), events("b"))
        process.send_signal(signal.SIGCONT)

        self.read_until(process, "routine run: 1 object")
        self.stop(process)
        self.assertEqual(new.sql("SELECT _id FROM deliveries ORDER BY 1").split(), ["a", "b"])

        # Commands that only read still work on a reader.
        self.configure(sink={"url": old.url})
        self.assertEqual(self.json("trace", "a")["key"], key(4))


class LoginTest(ServiceCase):
    @classmethod
    def setUpClass(cls):
        cls.first = server = Server(cls)
        (server.data / "pg_hba.conf").write_text(
            "host all loader 127.0.0.1/32 scram-sha-256\n"
            "host all stranger 127.0.0.1/32 reject\n"
            "host all all 127.0.0.1/32 trust\n"
        )
        server.start()
        server.sql(
            "CREATE ROLE loader LOGIN PASSWORD 'right'; CREATE ROLE guest LOGIN;"
            "CREATE DATABASE closed; REVOKE CONNECT ON DATABASE closed FROM PUBLIC;"
            "CREATE ROLE queued LOGIN CONNECTION LIMIT 0; CREATE SCHEMA AUTHORIZATION queued"
        )

    def log_in(self, login, database="postgres"):
        self.configure(sink={"url": f"postgresql://{login}@127.0.0.1:{self.first.port}/{database}"})
        return self.watch("--interval", "1s")

    def test_a_refused_login_ends_watch(self):
        for login, database, reason in [
            ("loader:wrong", "postgres", "password authentication failed"),
            ("loader", "postgres", "no password supplied"),
            ("stranger", "postgres", "rejects connection"),
            ("nobody", "postgres", '"nobody" does not exist'),
            ("guest", "closed", "permission denied"),
            ("guest", "missing", '"missing" does not exist'),
        ]:
            with self.subTest(reason):
                self.assertIn(reason, self.finish(self.log_in(login, database), 3)[1])

    def test_watch_waits_for_a_free_connection(self):
        self.put(key(4), events("a"))
        process = self.log_in("queued")
        self.read_until(process, "too many connections")
        self.first.sql("ALTER ROLE queued CONNECTION LIMIT -1")
        self.read_until(process, "routine run: 1 object")
        self.stop(process)


class SubscriberTest(ServiceCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.first.configure(wal_level="logical")
        cls.second.configure(wal_retrieve_retry_interval="50ms")
        cls.first.start()
        cls.second.start()

    def check_a_correction(self, table, mode, on_subscriber=""):
        source, copy = self.first, self.second
        self.settings["name"] = table
        self.configure(sink={"url": source.url, "mode": mode})
        self.put(key(4), events("a", "b", extra=1))
        self.json("run")
        source.sql(f"CREATE PUBLICATION {table} FOR TABLE {table}")
        copy.sql(source.run("pg_dump", "--schema-only", f"--table={table}", source.url))
        copy.sql(on_subscriber)
        copy.sql(f"CREATE SUBSCRIPTION {table} CONNECTION '{source.url}' PUBLICATION {table}")
        self.wait_for(copy, "SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel", "t")

        self.put(key(4), events("a", "b", status="bounced", extra=2))
        self.json("run")
        rows = f"SELECT _id, status, _rest::json->'extra' FROM {table} ORDER BY 1"
        self.wait_for(copy, rows, "a|bounced|2\nb|bounced|2")

    def test_merge(self):
        self.check_a_correction("merged", "merge")

    def test_replace(self):
        self.check_a_correction("replaced", "replace")

    def test_append_needs_text_in_place_of_json(self):
        self.check_a_correction("appended", "append", "ALTER TABLE appended ALTER _rest TYPE text")


class PoolerTest(ServiceCase):
    @classmethod
    def setUpClass(cls):
        cls.first = Server(cls)
        cls.first.start()

    def test_only_a_pool_of_whole_sessions_is_used(self):
        self.put(key(4), events("a"))
        self.configure(sink={"url": Pooler(self, self.first, by_transaction=True).url})
        self.assertIn("pool by session", self.json("run", exits=2)["error"])
        self.assertEqual(self.first.sql("SELECT pid FROM pg_locks WHERE locktype = 'advisory'"), "")

        self.configure(sink={"url": Pooler(self, self.first, by_transaction=False).url})
        self.assertEqual(self.json("run")["objects_ingested"], 1)
