"""What a built program takes from the conda environment that it was built in."""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Package:
    name: str
    version: str
    build: str
    licence: str
    # Where conda unpacked it. Its licence texts are there, and not in the environment.
    unpacked: Path


def output(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


class Toolchain:
    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix.resolve()
        self._owners: dict[Path, Package] = {}
        for path in (self.prefix / "conda-meta").glob("*.json"):
            meta = json.loads(path.read_text())
            package = Package(
                meta["name"],
                meta["version"],
                meta["build"],
                meta.get("license", ""),
                Path(meta["link"]["source"]),
            )
            self._owners.update((self.prefix / file, package) for file in meta["files"])

    def owner(self, path: Path) -> Package:
        return self._owners[path.resolve()]

    def libraries(self, program: Path) -> dict[str, Path]:
        """Those that it loads from the environment, at any remove, by the names it asks for."""
        listing = output("ldd", program)
        if "not found" in listing:
            raise SystemExit(f"{program} needs a library that is missing:\n{listing}")
        found = {}
        for name, place in re.findall(r"(\S+) => (.+) \(0x", listing):
            path = Path(place).resolve()
            if path.is_relative_to(self.prefix):
                found[name] = path
            elif not re.match(r"lib(c|m|dl|rt|pthread|resolv|util)\.so", name):
                raise SystemExit(f"{program} loads {place}, which is neither glibc's nor conda's")
        return found

    def direct_packages(self, program: Path) -> set[Package]:
        libraries = self.libraries(program)
        needed = output("patchelf", "--print-needed", program).split()
        return {self.owner(libraries[name]) for name in needed if name in libraries}
