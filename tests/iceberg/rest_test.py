"""Tables in a REST catalog: authentication, vended credentials, and commits that go wrong."""

import itertools

import botocore.session
import s3_test
from cloud_stub import new_certificate
from fake_catalog import WAREHOUSE, FakeCatalog, Refusal
from harness import ENV
from iceberg_case import MINIO, IcebergCase
from racing import RANGE, race


class RestTest(IcebergCase):
    def setUp(self):
        super().setUp()
        (self.root / "lake").mkdir()
        self.server = FakeCatalog(self.catalog(warehouse=f"file://{self.root}/lake"))
        self.addCleanup(self.server.close)
        self.configure(sink={"url": f"iceberg:{self.server.url}/", "table": "raw.mail.deliveries"})
        self.options(warehouse=WAREHOUSE)

    def table(self):
        with self.server.lock:
            return self.server.catalog.load_table("raw.mail.deliveries")

    def run_loudly(self, exits=0, **variables):
        """All that a load says, which never holds a secret."""
        said = "".join(
            self.on_pipeline(
                "backfill", *RANGE, "--log", "json", "-v", exits=exits, env=ENV | variables
            )
        )
        self.assertNotIn("hush", said)
        return said

    def check_a_correction(self, **variables):
        self.deliver(1, "a.json", "a", "b", "c")
        self.run_loudly(**variables)
        self.deliver(2, "a.json", "b", status="bounced", event_day=1)
        self.run_loudly(**variables)
        self.assertEqual(self.statuses(), [("a", "sent"), ("b", "bounced"), ("c", "sent")])

    def test_tls(self):
        certificate = new_certificate(self.root, "catalog")
        self.server = FakeCatalog(self.server.catalog, certificate)
        self.addCleanup(self.server.close)
        self.configure(sink={"url": f"iceberg:{self.server.url}/"})
        self.check_a_correction(SSL_CERT_FILE=str(certificate))
        self.run_loudly(SSL_CERT_FILE="", SSL_CERT_DIR=str(certificate.parent))
        for file, reason in [("", "is not trusted"), ("gone.pem", "authorities in gone.pem")]:
            env = ENV | {"SSL_CERT_FILE": file, "SSL_CERT_DIR": ""}
            self.assertIn(reason, self.on_pipeline("watch", exits=3, env=env)[1])

    def test_a_bearer_token_and_a_header(self):
        def admit(request):
            self.server.check_token(request)
            if request.headers["x-goog-user-project"] != "project-7":
                raise Refusal(403, "no project")

        self.server.admit, self.server.tokens = admit, {"hush": 1000}
        self.options(
            token="hush-wrong",
            **{"header.x-version": "-w"},
            **{"header.x-goog-user-project": "project-7"},
        )
        self.assertIn("*** has expired", self.run_loudly(exits=3))
        self.options(token="hush")
        self.check_a_correction()
        self.assertIn(304, self.server.statuses)

    def test_oauth2_tokens_are_renewed_when_refused_or_before_they_end(self):
        self.server.admit = self.server.check_token
        server = self.server.url.replace("/api", "/tokens")
        self.options(client_id="me", client_secret="hush wrong", oauth2_server_uri=server)
        self.assertIn("get an OAuth2 token", self.run_loudly(exits=3))
        self.options(client_secret="hush &=")
        self.check_a_correction()
        self.assertLessEqual({401, 419}, set(self.server.statuses[1:]))

        self.server.token_uses, self.server.expires_in = 1, 0
        self.server.statuses.clear()
        self.deliver(3, "a.json", "d")
        self.run_loudly()
        self.assertEqual(set(self.server.statuses), {200, 304})

    def test_a_tables_own_token_is_used_for_its_commits(self):
        issued = []

        def extras():
            issued.append(f"hush-table-{len(issued)}")
            return {"config": {"token": issued[-1]}}

        def admit(request):
            commits = request.command == "POST" and request.path.endswith("/deliveries")
            # Every other commit finds that its token has just expired.
            token = issued[-1] if commits and next(turns) % 2 else "hush"
            if request.headers["Authorization"] != f"Bearer {token}":
                raise Refusal(401, f"not {request.headers['Authorization']}")

        turns = itertools.count()
        self.server.admit, self.server.extras = admit, extras
        self.options(token="hush")
        self.check_a_correction()
        self.assertIn(401, self.server.statuses)

    def test_sigv4_over_an_encoded_path_and_query(self):
        self.server.admit = self.server.check_signature
        self.options(
            sigv4="s3tables",
            region="eu-west-1",
            location=self.new_bucket(),
            endpoint=s3_test.ENDPOINT,
        )
        self.assertIn("does not match", self.run_loudly(exits=3, AWS_SECRET_ACCESS_KEY="hush"))
        self.check_a_correction()

    def test_vended_credentials_are_used_and_renewed(self):
        sts = botocore.session.Session().create_client(
            "sts", ENV["AWS_REGION"], endpoint_url=s3_test.ENDPOINT
        )
        session = sts.assume_role(RoleArn="arn:minio:iam:::role/any", RoleSessionName="test")[
            "Credentials"
        ]
        good = {
            "s3.access-key-id": session["AccessKeyId"],
            "s3.secret-access-key": session["SecretAccessKey"],
            "s3.session-token": session["SessionToken"],
        }
        stale = good | {"s3.session-token": "hush"}
        location = self.new_bucket()
        self.options(location=location)
        none = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
        place = {"s3.endpoint": MINIO["s3.endpoint"], "client.region": MINIO["s3.region"]}

        self.server.extras = lambda: {"config": place | stale}
        self.deliver(1, "a.json", "a", "b", "c")
        self.run_loudly(exits=3, **none)

        given = itertools.chain([stale], itertools.repeat(good))
        self.server.extras = lambda: {
            "config": place | stale,
            "storage-credentials": [
                {"prefix": location, "config": next(given)},
                {"prefix": "s3://", "config": stale},
                {"prefix": location + "/other", "config": stale},
            ],
        }
        self.check_a_correction(**none)

    def test_a_commit_whose_outcome_is_unknown_lands_once_and_keeps_its_files(self):
        self.configure(sink={"mode": "append"})
        self.load()
        held, expected = [], []

        def lost_answer(status):
            def commit(apply):
                apply()
                raise Refusal(status, "lost")

            return [commit]

        def hold(apply):
            held.append(apply)
            raise Refusal(504, "timed out")

        def land_late(apply):
            held.pop()()
            apply()

        def refuse(status):
            def commit(_):
                raise Refusal(status, "not now")

            return [commit]

        scripts = [
            lost_answer(500),
            lost_answer(None),
            lost_answer(409),
            [hold, land_late],
            refuse(503),
            refuse(429),
            refuse(409),
        ]
        for number, script in enumerate(scripts):
            self.server.commit = lambda apply, script=script: (
                script.pop(0)(apply) if script else apply()
            )
            self.deliver(1, f"{number}.json", f"e{number}")
            expected.append((f"e{number}", "sent"))
            self.load()
            self.assertEqual((script, self.statuses()), ([], expected), number)

        # It is still on its way when the run gives up, and lands before the next.
        self.server.commit = hold
        self.deliver(1, "last.json", "last")
        self.load(exits=3)
        held[0]()
        self.server.commit = lambda apply: apply()
        self.assertEqual(self.statuses(), [*expected, ("last", "sent")])
        self.load()
        self.assertEqual(self.statuses(), [*expected, ("last", "sent")])
        self.assertTrue(self.json("verify", *RANGE)["ok"])

    def test_kills_and_racing_writers(self):
        race(self, lambda: self.sql("SELECT * FROM iceberg_tables", "lake/catalog.db"), rounds=3)

    def test_vacuum_leaves_a_folder_that_two_tables_share(self):
        self.options(location=f"file://{self.root}/lake/shared")
        self.deliver(1, "a.json", "a")
        self.load()
        self.configure(sink={"table": "raw.mail.other"}, ledger={"url": "sqlite:other.db"})
        self.load()
        self.assertIn(
            "shares its folder", self.json("vacuum", "--retain", "0s", "--force", exits=2)["error"]
        )
        self.assertEqual(self.statuses(), [("a", "sent")])

    def test_a_wrong_url_or_warehouse_is_named(self):
        self.options(warehouse="other")
        self.assertIn("sink.options.warehouse", self.run_loudly(exits=2))
        self.configure(sink={"url": f"iceberg:{self.server.url}/v1"})
        self.assertIn("ends before /v1", self.run_loudly(exits=2))
