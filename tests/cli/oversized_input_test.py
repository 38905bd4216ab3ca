"""Input that would exhaust memory or the stack is refused, under a cap that it could not fit in."""

import gzip
import resource

from harness import SANITIZED, CommandTest, events, key

MIB = 1 << 20


def inflating_to(mebibytes, byte):
    """Members of a gzip file follow each other, so one is compressed and repeated."""
    return gzip.compress(byte * MIB) * mebibytes


def cap_memory():
    if not SANITIZED:  # Its shadow memory alone is far larger.
        resource.setrlimit(resource.RLIMIT_DATA, (512 * MIB, 512 * MIB))


class OversizedInputTest(CommandTest):
    def refusal(self, data, exits, **limits):
        """The reasons given for the object, whose neighbour must load."""
        self.configure(limits={"memory": "64MiB", "requests": 1, **limits})
        self.put(key(4, "good"), events("good"))
        self.put(key(4, "oversized"), data)
        self.on_pipeline("run", exits=exits, preexec_fn=cap_memory)
        self.assertEqual(self.ids(), ["good"])
        listed = self.json("rejects")
        return "\n".join(entry["reason"] for entry in listed["rejects"] + listed["failed"])

    def test_deep_nesting(self):
        deep = b'{"id":"a","x":' + b"[" * MIB + b"]" * MIB + b"}\n"
        self.assertIn("limits.nesting", self.refusal(deep, 0))

    def test_an_endless_line(self):
        endless = gzip.compress(b'{"id":"') + inflating_to(600, b"a")
        self.assertIn("limits.record_size", self.refusal(endless, 0, expansion=10_000))

    def test_a_highly_compressed_object_fails_until_the_limit_is_raised(self):
        padded = gzip.compress(events("padded")) + inflating_to(70, b" ")
        self.assertIn("limits.expansion", self.refusal(padded, 1))
        self.configure(limits={"expansion": 10_000})
        self.json("run")
        self.assertEqual(self.ids(), ["good", "padded"])

    def test_a_zstd_window_larger_than_the_cap_loads(self):
        record = events("long")
        # A frame that asks for a window of 1 GiB, with one raw block.
        frame = b"\x28\xb5\x2f\xfd\x00\xa0" + (len(record) << 3 | 1).to_bytes(3, "little") + record
        self.configure(limits={"memory": "64MiB", "requests": 1})
        self.put(key(4), frame)
        self.on_pipeline("run", preexec_fn=cap_memory)
        self.assertEqual(self.ids(), ["long"])

    def test_layers_of_compression_count_together(self):
        twice = gzip.compress(gzip.compress(events("padded")) + inflating_to(70, b" "))
        self.assertIn("limits.expansion", self.refusal(twice, 1, expansion=10_000))
