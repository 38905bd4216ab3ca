"""Loading from `rclone serve sftp`: logins, host keys, broken connections and costs."""

import base64
import datetime
import hashlib
import hmac
import json
import os
import shutil
import threading
import time

from harness import ENV, CommandTest, events, key
from sftp_server import Rclone, Relay

LONG_AGO = 1_700_000_000
try:
    from cryptography.hazmat.primitives import serialization
    from cryptography.hazmat.primitives.asymmetric import ec, ed25519, rsa
except ImportError:
    serialization = None


def new_key(kind):
    if kind == "rsa":
        return rsa.generate_private_key(65537, 2048)
    if kind == "ecdsa":
        return ec.generate_private_key(ec.SECP256R1())
    return ed25519.Ed25519PrivateKey.generate()


def private_text(pair, form="OpenSSH", password=None):
    lock = serialization.NoEncryption()
    if password:
        lock = serialization.BestAvailableEncryption(password.encode())
    form = getattr(serialization.PrivateFormat, form)
    return pair.private_bytes(serialization.Encoding.PEM, form, lock).decode()


def public_line(pair):
    form = serialization.Encoding.OpenSSH, serialization.PublicFormat.OpenSSH
    return pair.public_key().public_bytes(*form).decode()


def fingerprint(pair):
    digest = hashlib.sha256(base64.b64decode(public_line(pair).split()[1])).digest()
    return "SHA256:" + base64.b64encode(digest).decode().rstrip("=")


class SftpCase(CommandTest):
    def setUp(self):
        super().setUp()
        if "sftp" not in self.call("--version")[0].split():
            self.skipTest("the sftp adapter is not built")
        if not shutil.which("rclone") or not serialization:
            give_up = self.fail if os.environ.get("CI") == "true" else self.skipTest
            give_up("rclone or the package cryptography is missing: use ./dev test")
        self.host_keys = [new_key("ed25519")]
        self.relay = Relay()
        self.addCleanup(self.relay.close)
        self.configure(source={"url": f"sftp://feed@127.0.0.1:{self.relay.port}/exports/"})
        self.log_in()

    def start(self, *words, **options):
        return super().start(*words, env=ENV | {"HOME": str(self.root)}, **options)

    def serve(self, *flags):
        """A server keeps folders' names for a while, so start one after changing the files."""
        for n, pair in enumerate(self.host_keys):
            (self.root / f"host{n}").write_text(private_text(pair))
            flags += (f"--key={self.root}/host{n}",)
        flags = ("--user=feed", "--pass=s3cret", "--authorized-keys=", *flags)
        server = Rclone(self.root, self.root, *flags)
        self.addCleanup(server.close)
        self.relay.server_port = server.port
        self.relay.reset()

    def log_in(self, **changes):
        options = {"password": "s3cret", "host_fingerprint": fingerprint(self.host_keys[0])}
        options = {name: value for name, value in (options | changes).items() if value}
        self.configure(source={"options": options})

    def put(self, key, data):
        super().put(key, data)
        os.utime(self.root / "exports" / key, (LONG_AGO, LONG_AGO))

    def refusal(self, exits=3):
        output = "".join(self.on_pipeline("plan", exits=exits))
        self.assertNotIn("s3cret", output)
        return output


class LoginTest(SftpCase):
    def setUp(self):
        super().setUp()
        self.put(key(1), events("a"))

    def assert_lists(self):
        self.assertEqual([item["objects"] for item in self.json("plan")["items"]], [1])

    def test_a_wrong_password_is_tried_once(self):
        self.serve()
        self.log_in(password="not-s3cret")
        self.assertIn("refused the login", self.refusal())
        self.assertEqual(self.relay.connections, 1)

    def test_a_folder_below_the_home(self):
        self.serve()
        self.configure(source={"url": f"sftp://feed@127.0.0.1:{self.relay.port}/~/exports"})
        self.assert_lists()

    def test_init_studies_a_server(self):
        self.put(key(2), events("b"))
        self.serve()
        source = self.settings["source"]
        options = ",".join(f"{name}={value}" for name, value in source["options"].items())
        guess = json.loads(self.call("init", source["url"], "--options", options, "--json")[0])
        self.assertEqual(guess["source"]["url"], source["url"])
        self.assertEqual(guess["source"]["layout"], source["layout"])

    def test_keys_of_each_kind_and_format(self):
        pairs = {kind: new_key(kind) for kind in ("ed25519", "ecdsa", "rsa")}
        (self.root / "allowed").write_text("".join(public_line(p) + "\n" for p in pairs.values()))
        self.serve(f"--authorized-keys={self.root}/allowed")
        for kind, form, password in [
            ("ed25519", "OpenSSH", None),
            ("ecdsa", "OpenSSH", None),
            ("rsa", "OpenSSH", None),
            ("rsa", "TraditionalOpenSSL", None),
            ("rsa", "PKCS8", "phrase"),
        ]:
            with self.subTest(kind=kind, form=form):
                text = private_text(pairs[kind], form, password)
                (self.root / "key").write_text(text)
                for given in ({"private_key_file": "key"}, {"private_key": text}):
                    self.log_in(password=None, private_key_password=password, **given)
                    self.assert_lists()

        self.log_in(password=None, private_key_file="key", private_key_password="not-s3cret")
        self.assertIn("private_key_password", self.refusal(exits=2))
        self.log_in(password=None, private_key_file="missing")
        self.assertIn("private_key_file", self.refusal(exits=2))
        self.log_in(password=None, private_key=private_text(new_key("ed25519")))
        self.assertIn("refused the login", self.refusal())

    def test_a_host_must_be_known(self):
        self.serve()
        self.log_in(host_fingerprint=None)
        refusal = self.refusal()
        self.assertIn("is not in ~/.ssh/known_hosts", refusal)
        self.assertIn(fingerprint(self.host_keys[0]), refusal)

        host = f"[127.0.0.1]:{self.relay.port}"
        salt = os.urandom(20)
        parts = [base64.b64encode(it) for it in (salt, hmac.digest(salt, host.encode(), "sha1"))]
        hashed = b"|".join([b"|1", *parts]).decode()
        line, other = public_line(self.host_keys[0]), public_line(new_key("ed25519"))
        known = self.root / ".ssh/known_hosts"
        known.parent.mkdir()
        for name in (host, hashed):
            known.write_text(f"# Ours\nnonsense\nelsewhere {other}\n{name} {line}\n")
            self.assert_lists()
        for text, problem in {
            f"{host} {other}\n": "differs",
            f"elsewhere {line}\n": "is not in",
            f"{host} {line}\n@revoked * {line}\n": "is revoked",
        }.items():
            known.write_text(text)
            self.assertIn(problem, self.refusal())

    def test_any_of_a_servers_keys_may_be_the_trusted_one(self):
        self.host_keys += [new_key("ecdsa"), new_key("rsa")]
        self.serve()
        for pair in self.host_keys:
            self.log_in(host_fingerprint=fingerprint(pair))
            self.assert_lists()
            (self.root / "hosts").write_text(f"[127.0.0.1]:{self.relay.port} {public_line(pair)}")
            self.log_in(host_fingerprint=None, known_hosts_file="hosts")
            self.assert_lists()
        self.log_in(host_fingerprint=fingerprint(new_key("ed25519")))
        self.assertIn("differs from the one in host_fingerprint", self.refusal())
        self.log_in(host_fingerprint="any")
        self.assert_lists()


class TransferTest(SftpCase):
    def test_connections_stay_within_our_limit_and_the_servers(self):
        for n in range(60):
            self.put(key(1 + n % 3, f"{n}.json"), events(f"id-{n}"))
        self.serve()
        self.log_in(connections="3")
        self.assertEqual(self.json("run")["objects_ingested"], 60)
        self.assertIn(self.relay.connections, (2, 3))

        self.serve()
        self.relay.most_allowed = 1
        again = self.json("backfill", "--from", "2025-08-01", "--to", "2025-08-03", "--reprocess")
        self.assertEqual(again["objects_ingested"], 60)
        self.assertLessEqual(self.relay.connections, 2)

    def check_resumes(self):
        data = events(*range(3000), note="x" * 1000)
        self.put(key(1), data)
        self.serve()
        self.assertEqual(self.json("run")["bytes_read"], len(data))
        self.assertEqual(len(self.ids()), 3000)
        self.assertGreater(self.relay.connections, 3)
        self.assertLess(self.relay.bytes, 1.5 * len(data))

    def test_a_read_resumes_where_the_connection_broke(self):
        self.relay.cut_after = 500_000
        self.check_resumes()

    def test_a_read_resumes_where_the_server_fell_silent(self):
        self.relay.stall_after = 800_000
        self.log_in(stall_timeout="1s")
        self.check_resumes()

    def test_a_file_that_is_being_written_waits_for_a_later_run(self):
        self.put(key(4, "whole.json"), events("a"))
        self.serve("--dir-cache-time=0")
        done, written = threading.Event(), []

        def upload():
            with (self.root / "exports" / key(4, "growing.json")).open("wb", buffering=0) as file:
                while not written or not done.wait(0.01):
                    written.append(f"id-{len(written)}")
                    file.write(events(written[-1]))

        writer = threading.Thread(target=upload)
        writer.start()
        self.addCleanup(writer.join)
        self.addCleanup(done.set)
        while len(written) < 2:
            time.sleep(0.01)
        self.assertIn("still being written", str(self.json("run", exits=1)["failures"]))
        self.assertEqual(self.ids(), ["a"])

        done.set()
        writer.join()
        self.json("run")
        self.assertEqual(self.ids(), sorted(["a", *written]))


class CostTest(SftpCase):
    def hourly_cost(self, layout, pattern, days, **settings):
        """The round trips of a run that finds one new file, after so many days of them."""
        shutil.rmtree(self.root / "exports")
        for file in self.root.glob("warehouse.db*"):
            file.unlink()
        self.configure(source={"layout": layout, **settings})
        self.log_in(connections="1")
        now = datetime.datetime(2025, 8, 4, 12, 30, tzinfo=datetime.UTC)

        def deliver(hours):
            for hour in hours:
                name = (now + datetime.timedelta(hours=hour)).strftime(pattern)
                self.put(name, events(name))

        def run(hour):
            at = (now + datetime.timedelta(hours=hour)).isoformat()
            return json.loads(self.call("run", "pipeline.json", "--json", "--now", at)[0])

        # Empty files are listed and not read, which keeps the first run short.
        for hour in range(-24 * days, -48):
            self.put((now + datetime.timedelta(hours=hour)).strftime(pattern), b"")
        deliver(range(-48, 0))
        self.serve()
        run(0)
        deliver([0])
        self.serve()
        self.assertEqual(run(1)["objects_ingested"], 1)
        return self.relay.round_trips

    def test_a_run_costs_the_same_with_five_times_the_history(self):
        feed = "{YYYY}/{MM}/{DD}/{HH}/", "%Y/%m/%d/%H/a.json"
        short = self.hourly_cost(*feed, days=60, sweep=8)
        long = self.hourly_cost(*feed, days=300, sweep=8)
        self.assertLess(long, min(1.1 * short, 1200))

    def test_without_the_sweep_a_run_opens_only_the_folders_of_open_days(self):
        feed = "dt={YYYY}-{MM}-{DD}/hour={HH}/", "dt=%Y-%m-%d/hour=%H/a.json"
        trips = self.hourly_cost(*feed, days=120, sweep=0)
        self.assertLess(trips, 300)

    def test_dates_in_the_names_of_one_folder_cost_a_reading_of_it_for_each_listing(self):
        feed = "events-{YYYY}{MM}{DD}{HH}", "events-%Y%m%d%H.json"
        trips = self.hourly_cost(*feed, days=120, sweep=8)
        # The server sends 100 names at a time.
        self.assertLess(trips, 13 * (120 * 24 / 100 + 5))
