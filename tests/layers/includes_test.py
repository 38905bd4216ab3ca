"""Includes point one way, as docs/architecture.md draws them."""

import graphlib
import re
import unittest
from pathlib import Path, PurePosixPath

ROOT = Path(__file__).resolve().parents[2]
LAYERS = re.search(r"set\(layers ([^)]*)\)", (ROOT / "src/CMakeLists.txt").read_text())[1].split()
# All that the services may use of the engine.
ENGINE_INTERFACE = {"src/engine/engine.h", "src/engine/inspection.h"}
SEARCHED = ["include", "src", "adapters", "testing", "."]


def includes():
    """Each of our files that includes another of them, and that one."""
    for top in ("include", "src", "adapters", "cli", "python", "testing", "examples"):
        for file in sorted((ROOT / top).rglob("*")):
            if file.suffix not in {".h", ".cc"}:
                continue
            for name in re.findall(r'^#include ["<](.+)[">]', file.read_text(), re.MULTILINE):
                places = [file.parent, *(ROOT / folder for folder in SEARCHED)]
                found = [(place / name).resolve() for place in places if (place / name).is_file()]
                if found:
                    yield str(file.relative_to(ROOT)), str(found[0].relative_to(ROOT))


def allowed(user, used):
    top, part = user.split("/")[:2]
    if used.startswith("include/"):
        return True
    if top == "src":
        if part == "services" and used.startswith("src/engine/"):
            return used in ENGINE_INTERFACE
        return used.startswith(tuple(f"src/{it}/" for it in LAYERS[: LAYERS.index(part) + 1]))
    own = {
        "include": (),
        "examples": ("examples/",),
        "cli": ("cli/", "src/base/"),
        "python": ("python/", "cli/adapters.h", "cli/open_inventory.h"),
        "adapters": (f"adapters/{part}/", "adapters/common/", "src/base/"),
        "testing": (f"testing/{part}/", "src/base/"),
    }[top]
    if top == "adapters" and part != "common":
        own += ("adapters/lake/",)
    if part == "iceberg":  # Its manifests, its embedded catalog, and SigV4.
        own += ("adapters/avro/", "adapters/sqlite/connection.h", "adapters/s3/signer.h")
    if part == "conformance":  # It runs a decoder as the core does, and builds batches.
        own += ("src/model/", "src/format/")
    return used.startswith(own)


class IncludesTest(unittest.TestCase):
    def test_each_file_includes_only_what_its_place_allows(self):
        found = list(includes())
        self.assertIn(("src/engine/engine.cc", "src/engine/engine.h"), found)
        self.assertEqual([pair for pair in found if not allowed(*pair)], [])

    def test_the_rules_refuse_what_they_should(self):
        for user, used in [
            ("src/base/a.cc", "src/model/b.h"),
            ("src/engine/a.cc", "src/services/watch/b.h"),
            ("src/services/audit/a.cc", "src/engine/parts.h"),
            ("src/services/a.cc", "adapters/common/b.h"),
            ("adapters/s3/a.cc", "adapters/gcs/b.h"),
            ("adapters/s3/a.cc", "src/model/b.h"),
            ("adapters/lake/a.cc", "adapters/delta/b.h"),
            ("adapters/common/a.cc", "adapters/lake/b.h"),
            ("cli/a.cc", "src/services/cost/b.h"),
            ("include/partingest/a.h", "src/base/b.h"),
            ("python/native/a.cc", "src/base/b.h"),
            ("examples/a.cc", "src/base/b.h"),
        ]:
            self.assertFalse(allowed(user, used), (user, used))

    def test_no_folders_include_each_other(self):
        folders = graphlib.TopologicalSorter()
        for pair in includes():
            user, used = (PurePosixPath(path).parent for path in pair)
            if user != used and pair[0].startswith("src/"):
                folders.add(str(user), str(used))
        folders.prepare()

    def test_the_core_has_only_the_layers(self):
        folders = {path.name for path in (ROOT / "src").iterdir() if path.is_dir()}
        self.assertEqual(folders, set(LAYERS))
