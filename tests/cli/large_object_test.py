"""Threads share one large object, and give the rows and rejects that one thread gives."""

import gzip

from harness import CommandTest, events, key

RECORDS = 30_000


def json_lines(every):
    return b"".join(
        b'{"id":"cut\n' if n % every == 0 else events(str(n), padding="x" * 60)
        for n in range(1, RECORDS + 1)
    )


def csv_rows(every):
    rows = (
        "short\n" if n % every == 0 else f'{n},sent,"two\nlines {"x" * 90}"\n'
        for n in range(1, RECORDS + 1)
    )
    return ("id,status,note\n" + "".join(rows)).encode()


class LargeObjectTest(CommandTest):
    def outcome(self, threads):
        """The rows, rejects and failures of a load into a new table."""
        self.configure(limits={"threads": threads}, sink={"url": f"sqlite:{threads}.db"})
        self.on_pipeline("run", exits=1)
        listed = self.json("rejects")
        return (
            self.sql("SELECT _id, _row, _rest FROM deliveries ORDER BY _row", f"{threads}.db"),
            sorted((entry["row"], entry["reason"]) for entry in listed["rejects"]),
            [entry["reason"] for entry in listed["failed"]],
        )

    def check(self, make):
        self.put(key(4, "some"), gzip.compress(make(1000), 1))
        self.put(key(4, "too-many"), make(10))
        rows, rejects, failed = alone = self.outcome(1)
        self.assertEqual([row[1] for row in rows], [n for n in range(1, RECORDS) if n % 1000])
        self.assertEqual([row for row, _ in rejects], list(range(1000, RECORDS + 1, 1000)))
        self.assertIn("3000 of 30000 records are rejects", failed[0])
        self.assertTrue(self.outcome(4) == alone)

    def test_json_lines(self):
        self.check(json_lines)

    def test_csv_with_quoted_line_breaks(self):
        self.check(csv_rows)
