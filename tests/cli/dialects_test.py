"""Signs of a misread file in a run's report, and ORC as another program writes it."""

import datetime
import decimal
import io
import json
import zipfile

import pyarrow as pa
import pyarrow.orc
from harness import NOW, CommandTest, key


class DialectsTest(CommandTest):
    def test_a_sign_is_reported_once_whichever_thread_meets_it(self):
        self.configure(limits={"threads": 4})
        rows = [f"{n},sent\n" for n in range(400_000)]
        rows[300_000] = "Total,5\n"
        self.put(key(4, "a.csv"), ("id,status\n" + "".join(rows)).encode())
        (warning,) = self.json("run")["warnings"]
        self.assertIn(f"{key(4, 'a.csv')}: a row that looks like totals", warning)
        for name in "bc":
            self.put(key(4, name), f"id,status\n{name},sent\nTotal,1\n".encode())
        self.assertEqual(len(self.json("run")["warnings"]), 1)

    def test_init_writes_a_pipeline_for_each_kind_of_member(self):
        for day in (3, 4):
            archive = io.BytesIO()
            with zipfile.ZipFile(archive, "w") as files:
                files.writestr(f"Opens_080{day}.csv", f"id,device\na{day},ios\nb{day},web\n")
                files.writestr("Table1.csv", f"job,subject\nj{day},hello\n")
                files.writestr("Table2.csv", f"list,size\nl{day},5\n")
            self.put(key(day, "tracking.zip"), archive.getvalue())
        self.call("init", "exports", "--output", "made")
        files = sorted(self.root.glob("made/*.json"))
        self.assertEqual([file.stem for file in files], ["opens", "table1", "table2"])
        self.call("run", *map(str, files), "--now", NOW)
        counts = [self.sql(f"SELECT count(*) FROM {f.stem}", "made/warehouse.db") for f in files]
        self.assertEqual(counts, [[(4,)], [(2,)], [(2,)]])

    def test_a_corrected_setting_mends_the_table(self):
        self.configure(sink={"mode": "append"})
        self.put(key(4, "a.csv"), b"id,status\na,sent\nTotal,1\n")
        self.json("run")
        self.configure(records={"csv": {"skip_footer": 1}})
        self.json("backfill", "--date", "2025-08-04", "--reprocess")
        self.assertEqual(self.ids(), ["a"])

    def test_a_merged_table_takes_a_footer_setting_and_keeps_its_rows(self):
        self.put(key(4, "a.csv"), b"id,status\na,sent\nTotal,1\n")
        self.json("run")
        self.configure(records={"csv": {"skip_footer": 1}, "hash_key": 16 * "k"})
        self.put(key(4, "b.csv"), b"id,status\nb,sent\nSum,1\n")
        self.json("run")
        self.assertEqual(self.ids(), ["Total", "a", "b"])
        self.json("erase", "--column", "_id", "--value", "Total")
        self.assertEqual(self.ids(), ["a", "b"])

    def test_a_footer_setting_does_not_hide_a_change_of_ids(self):
        self.put(key(4, "a.csv"), b"id,status\na,sent\nb,open\nTotal,1\n")
        self.json("run")
        csv = {"skip_footer": 1, "skip_lines": 1, "header": False, "names": ["status", "id"]}
        self.configure(records={"csv": csv})
        self.assertIn("no longer gives that id", self.json("run", exits=2)["error"])

    def test_every_type_of_orc(self):
        end = datetime.datetime(9999, 12, 31, 1, 2, 3)
        values = {
            "id": (pa.int16(), 7, 7),
            "yes": (pa.bool_(), True, True),
            "real": (pa.float32(), 1.1, 1.1),
            "bytes": (pa.binary(), b"\xff", "/w=="),
            "day": (pa.date32(), datetime.date(2025, 8, 4), "2025-08-04"),
            "local": (pa.timestamp("ns"), 1_000_000_001, "1970-01-01T00:00:01.000000001"),
            "at": (pa.timestamp("us", "UTC"), end, "9999-12-31T01:02:03.000000Z"),
            "small": (pa.decimal128(9, 2), decimal.Decimal("-0.05"), -0.05),
            "large": (pa.decimal128(30, 0), decimal.Decimal(-(10**25)), -(10**25)),
            "list": (
                pa.list_(pa.struct({"a": pa.string()})),
                [{"a": "é"}, None],
                [{"a": "é"}, None],
            ),
            "names": (pa.map_(pa.string(), pa.int8()), [('"', 1)], {'"': 1}),
            "numbers": (pa.map_(pa.int32(), pa.int8()), [(5, None)], {"5": None}),
            "pairs": (pa.map_(pa.float64(), pa.int8()), [(0.5, 1)], [{"key": 0.5, "value": 1}]),
        }
        table = pa.table(
            {name: pa.array([value], type) for name, (type, value, _) in values.items()}
        )
        for codec in ("uncompressed", "zlib", "snappy", "lz4", "zstd"):
            file = io.BytesIO()
            pyarrow.orc.write_table(table, file, compression=codec)
            self.put(key(4, codec), file.getvalue())
        self.assertEqual(self.json("run")["records_read"], 5)
        ((rest,),) = self.sql("SELECT _rest FROM deliveries")
        self.assertEqual(json.loads(rest), {name: want for name, (_, _, want) in values.items()})
