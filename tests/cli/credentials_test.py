"""Where each cloud's credentials come from, against stubs of the services that give them out."""

import base64
import json
from datetime import timedelta

from cloud_stub import CloudCase, CloudStub

ARN = "arn:aws:iam::123456789012:role"
KEYS = "aws_access_key_id = PERSON\naws_secret_access_key = hush\n"


class AwsTest(CloudCase):
    def setUp(self):
        super().setUp()
        self.need("s3")
        self.use("s3://bucket/")
        # The machine has a role of its own, which must never stand in for another.
        self.machine = CloudStub(self)
        self.env |= {
            "AWS_ENDPOINT_URL_STS": self.stub.url,
            "AWS_CONTAINER_CREDENTIALS_FULL_URI": f"{self.machine.url}/task",
        }

    def profiles(self, config="", credentials=""):
        self.file(".aws/config", config)
        self.file(".aws/credentials", credentials)

    def assumptions(self):
        return [request for request in self.stub.requests if "RoleArn" in request.fields]

    def check_chain(self, *callers, **variables):
        """Each caller assumes the role of the next, and the last lists the bucket."""
        self.attempt(**variables)
        self.assertEqual([request.caller for request in self.assumptions()], list(callers[:-1]))
        self.assertEqual(self.stub.listers(), {callers[-1]})

    def test_the_environment_outranks_a_profile_which_outranks_the_machine(self):
        self.check_chain("CONTAINER")
        self.profiles(config="[default]\nregion = eu-west-1\n")
        self.check_chain("CONTAINER")
        self.profiles(config=f"[default]\n{KEYS}")
        self.check_chain("PERSON")
        self.profiles(credentials=f"[default]\n{KEYS}")
        self.check_chain("PERSON")
        self.check_chain("SHELL", AWS_ACCESS_KEY_ID="SHELL", AWS_SECRET_ACCESS_KEY="hush")

    def test_a_role_profile_however_it_is_chosen_and_in_either_file(self):
        role = f"role_arn = {ARN}/reader\nsource_profile = me\n"
        self.profiles(f"[default]\n{role}", f"[me]\n{KEYS}")
        self.check_chain("PERSON", "reader")
        self.profiles(f"[profile me]\n{KEYS}", f"[vendor]\n{role}")
        self.check_chain("PERSON", "reader", AWS_PROFILE="vendor")
        self.profiles(f"[profile me]\n{role}", f"[me]\n{KEYS}")
        self.use("s3://bucket/", profile="me")
        self.check_chain("PERSON", "reader", AWS_ACCESS_KEY_ID="SHELL", AWS_SECRET_ACCESS_KEY="x")

    def test_roles_in_a_chain_with_their_settings(self):
        self.profiles(
            f"[default]\nrole_arn = {ARN}/second\nsource_profile = first\n"
            "external_id = hush\nrole_session_name = nightly\nduration_seconds = 900\n"
            f"[profile first]\nrole_arn = {ARN}/first\ncredential_source = EcsContainer\n"
        )
        self.use("s3://bucket/", role_arn=f"{ARN}/third")
        self.check_chain("CONTAINER", "first", "second", "third")
        fields = self.assumptions()[1].fields
        settings = [fields[name] for name in ("ExternalId", "RoleSessionName", "DurationSeconds")]
        self.assertEqual(settings, ["hush", "nightly", "900"])

    def test_a_role_on_the_keys_of_a_process(self):
        keys = {"Version": 1, "AccessKeyId": "PROCESS", "SecretAccessKey": "hush"}
        script = self.file("keys.sh", f"echo '{json.dumps(keys)}'")
        self.profiles(
            f"[default]\nrole_arn = {ARN}/reader\nsource_profile = vault\n"
            f"[profile vault]\ncredential_process = /bin/sh {script}\n"
        )
        self.check_chain("PROCESS", "reader")

    def test_web_identity_reads_its_token_again_for_each_session(self):
        token = self.file("token", "hush-1\n")
        self.profiles(f"[profile pod]\nrole_arn = {ARN}/pod\nweb_identity_token_file = {token}\n")
        self.check_chain("", "pod", AWS_PROFILE="pod")

        self.env |= {"AWS_ROLE_ARN": f"{ARN}/irsa", "AWS_WEB_IDENTITY_TOKEN_FILE": token}
        self.stub.life = timedelta(minutes=2)
        self.stub.at_sts = lambda request: self.file("token", "hush-2") and None
        self.attempt("backfill", "--from", "2025-08-01", "--to", "2025-08-02")
        sent = [request.fields["WebIdentityToken"] for request in self.assumptions()]
        self.assertEqual((sent[0], sent[-1], self.stub.listers()), ("hush-1", "hush-2", {"irsa"}))

        error = "<Error><Code>InvalidIdentityToken</Code><Message>not hush-2</Message></Error>"
        self.stub.at_sts = lambda request: (400, f"<ErrorResponse>{error}</ErrorResponse>")
        self.assertIn("role/irsa: InvalidIdentityToken", self.attempt("watch", exits=3))
        self.assertIn("token file gone", self.attempt(exits=3, AWS_WEB_IDENTITY_TOKEN_FILE="gone"))
        self.assertEqual(self.machine.requests, [])

    def test_an_unsound_profile_says_why_and_never_gets_the_machines_role(self):
        role = f"[profile p]\nrole_arn = {ARN}/r\n"
        for config, reason in [
            ("", '"p" is missing'),
            (role, "needs exactly one of source_profile"),
            (f"{role}source_profile = q\n", '"q" is missing'),
            (f"{role}source_profile = p\n", "loop"),
            (f"{role}source_profile = q\n[profile q]\nregion = a\n", '"q" gave no credentials'),
            (f"{role}source_profile = p\n{KEYS}mfa_serial = 1\n", "mfa_serial"),
            (f"{role}source_profile = p\n{KEYS}duration_seconds = 1h\n", "duration_seconds"),
            (f"{role}credential_source = Environment\n", "gave no credentials"),
            (f"{role}credential_source = Lambda\n", "needs Environment"),
            (f"[profile p]\nsso_start_url = {self.stub.url}\n", "aws sso login"),
        ]:
            with self.subTest(reason):
                self.profiles(config)
                self.assertIn(reason, self.attempt("watch", exits=3, AWS_PROFILE="p"))
                self.assertEqual(self.machine.requests + self.stub.requests, [])


class GoogleTest(CloudCase):
    def setUp(self):
        super().setUp()
        self.need("gcs")
        self.use("gs://bucket/")

    def default_credentials(self, **content):
        self.env["GOOGLE_APPLICATION_CREDENTIALS"] = self.file("adc.json", json.dumps(content))

    def test_a_service_accounts_key_and_a_billing_project(self):
        content = {
            "type": "service_account",
            "client_email": "loader@example.test",
            "private_key": self.certificate.with_suffix(".key").read_text(),
            "private_key_id": "1",
            "token_uri": f"{self.stub.url}/token",
        }
        file = self.file("key.json", json.dumps(content))
        self.use("gs://bucket/", credentials_file=file, billing_project="payer")
        self.attempt()
        [token] = self.stub.listers()
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        self.assertEqual(claims["iss"], "loader@example.test")
        self.assertEqual(self.stub.requests[-1].fields["userProject"], "payer")

    def test_a_persons_login(self):
        secrets = {"client_id": "1", "client_secret": "hush", "refresh_token": "hush"}
        self.default_credentials(
            type="authorized_user", token_uri=f"{self.stub.url}/token", **secrets
        )
        self.attempt()
        self.assertEqual(self.stub.listers(), {"issued"})
        self.assertIn("not trusted", self.attempt("watch", exits=3, SSL_CERT_FILE=None))

    def test_workload_identity_federation(self):
        self.default_credentials(
            type="external_account",
            audience="pool",
            subject_token_type="urn:ietf:params:oauth:token-type:jwt",
            token_url=f"{self.stub.url}/token",
            credential_source={"file": self.file("token", "hush")},
        )
        self.attempt()
        self.assertEqual(self.stub.requests[0].fields["subject_token"], "hush")
        self.assertEqual(self.stub.listers(), {"issued"})


class AzureTest(CloudCase):
    def setUp(self):
        super().setUp()
        self.need("azure")
        self.use("az://container/")
        self.machine = CloudStub(self)
        self.env |= {
            "AZURE_AUTHORITY_HOST": self.stub.url,
            "IDENTITY_ENDPOINT": f"{self.machine.url}/token",
        }

    def test_a_managed_identity_of_the_system_or_of_a_user(self):
        for client in (None, "assigned"):
            self.attempt(AZURE_CLIENT_ID=client)
            self.assertEqual(self.machine.requests[-1].fields.get("client_id"), client)
            self.assertEqual(self.stub.listers(), {"issued"})

    def test_a_client_secret_and_a_workload_identity(self):
        self.env |= {"AZURE_TENANT_ID": "tenant", "AZURE_CLIENT_ID": "app"}
        for field, variables in [
            ("client_secret", {"AZURE_CLIENT_SECRET": "hush"}),
            ("client_assertion", {"AZURE_FEDERATED_TOKEN_FILE": self.file("token", "hush")}),
        ]:
            self.attempt(**variables)
            self.assertEqual(self.stub.requests[0].fields[field], "hush")
            self.assertEqual(self.stub.listers(), {"issued"})
            said = self.attempt("watch", exits=3, SSL_CERT_FILE=None, **variables)
            self.assertIn("get a token: the server's certificate is not trusted", said)
        self.assertEqual(self.machine.requests, [])
