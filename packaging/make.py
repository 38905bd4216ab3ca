"""Makes the bundle and the conda package from a finished build. `./dev package` runs it."""

import argparse
import json
import platform
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from toolchain import Package, Toolchain, output

COMPLETIONS = {
    "bash": "share/bash-completion/completions/partingest",
    "zsh": "share/zsh/site-functions/_partingest",
    "fish": "share/fish/vendor_completions.d/partingest.fish",
}
# Their code is compiled into the command, so no shared library stands for them.
COMPILED_IN = ("include/CLI/CLI.hpp", "include/nlohmann/json.hpp")
# What find_package(partingest) looks for, where the shared library's own package lacks it.
FOR_LINKING = (
    "croaring",
    "expat",
    "libgoogle-cloud-pubsub-devel",
    "libgoogle-cloud-storage-devel",
    "liblzma-devel",
    "nlohmann_json",
    "zlib",
)


def write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


def add_completions(command: Path, root: Path) -> None:
    for shell, place in COMPLETIONS.items():
        write(root / place, output(command, "completion", shell))


def add_licences(packages: set[Package], folder: Path) -> None:
    lines = [
        "The bundle holds these packages as conda-forge builds them. Each one's recipe names its",
        "source. The libraries in lib/ are shared, and can be replaced by your own builds.",
        "",
    ]
    for package in sorted(packages, key=lambda one: one.name):
        info = package.unpacked / "info"
        if not info.is_dir() or not package.licence:
            raise SystemExit(f"the licence of {package.name} is not in conda's package cache")
        (folder / package.name).mkdir(parents=True)
        for texts in package.unpacked.glob("*/licenses"):
            shutil.copytree(texts, folder / package.name, dirs_exist_ok=True)
        for recipe in (info / "recipe").glob("*.yaml"):
            if recipe.stem in ("meta", "recipe"):
                shutil.copy(recipe, folder / package.name / "recipe.yaml")
        lines.append(f"{package.name} {package.version} {package.build}: {package.licence}")
    write(folder / "README.txt", "\n".join(lines) + "\n")


def owned_by_nobody(member: tarfile.TarInfo) -> tarfile.TarInfo:
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


def make_bundle(toolchain: Toolchain, command: Path, root: Path, dist: Path) -> Path:
    """The command, and every library that it loads but glibc."""
    libraries = toolchain.libraries(command)
    files = {root / "bin/partingest": command}
    files.update((root / "lib" / name, path) for name, path in libraries.items())
    for copy, original in files.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(original, copy)
        copy.chmod(0o755)
        # An RPATH, unlike a RUNPATH, comes before the host's LD_LIBRARY_PATH.
        output("patchelf", "--force-rpath", "--set-rpath", "$ORIGIN/../lib", copy)
    add_completions(command, root)
    headers = [toolchain.prefix / header for header in COMPILED_IN]
    packages = {toolchain.owner(path) for path in [*libraries.values(), *headers]}
    add_licences(packages, root / "share/licenses")
    bundle = dist / f"{root.name}.tar.gz"
    with tarfile.open(bundle, "w:gz", compresslevel=6) as archive:
        archive.add(root, root.name, filter=owned_by_nobody)
    return bundle


def make_conda_package(toolchain: Toolchain, build: Path, version: str, dist: Path) -> Path:
    """The command, the C++ library and the Python package, on the libraries of the build."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, "root")
        output("cmake", "--install", build, "--prefix", root)
        add_completions(build / "partingest", root)
        python = root / "lib/python3.12/site-packages/partingest"
        shutil.copytree(
            build / "python/partingest", python, ignore=shutil.ignore_patterns("__pycache__")
        )
        needs = {"python 3.12.*", "__glibc >=2.34", "tzdata", *FOR_LINKING}
        for program in [root / "bin/partingest", *python.glob("*.so")]:
            needs.update(
                f"{package.name} =={package.version} {package.build}"
                for package in toolchain.direct_packages(program)
            )
            up = "../" * len(program.parent.relative_to(root).parts)
            output("patchelf", "--force-rpath", "--set-rpath", f"$ORIGIN/{up}lib", program)
        recipe = {
            "package": {"name": "partingest", "version": version},
            "source": {"path": "root", "use_gitignore": False},
            "build": {
                "script": 'cp -r bin include lib share "$PREFIX"',
                "dynamic_linking": {"binary_relocation": False},
            },
            "requirements": {"run": sorted(needs)},
            "about": {"summary": "Loads exported files into a table, exactly once"},
        }
        write(Path(scratch, "recipe.yaml"), json.dumps(recipe))
        channel = dist / "conda"
        shutil.rmtree(channel, ignore_errors=True)
        words = ["--recipe", "recipe.yaml", "--output-dir", "out", "--test", "skip", "--quiet"]
        words += ["--channel", "conda-forge", "--package-format", "conda:5"]
        subprocess.run(["rattler-build", "build", *words], check=True, cwd=scratch)
        for subdir in ("linux-64", "noarch"):
            shutil.copytree(
                Path(scratch, "out", subdir), channel / subdir, copy_function=shutil.copyfile
            )
    return channel


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--build", "--toolchain", "--dist"):
        parser.add_argument(name, type=Path, required=True)
    arguments = parser.parse_args()
    toolchain = Toolchain(arguments.toolchain)
    command = arguments.build / "partingest"
    version = json.loads(output(command, "--version", "--json"))["version"]
    arguments.dist.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch, f"partingest-{version}-linux-{platform.machine()}")
        print(make_bundle(toolchain, command, root, arguments.dist))
    print(make_conda_package(toolchain, arguments.build, version, arguments.dist))


if __name__ == "__main__":
    main()
