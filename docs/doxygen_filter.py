"""Prints a header with its plain comments turned into Doxygen's, keeping the line numbers."""

import re
import sys
from pathlib import Path


def escaped(text: str) -> str:
    """Comments are prose with `code` and "quotes", so nothing else is Doxygen's markup."""
    parts = re.split(r'(`[^`]*`|"[^"]*")', text)
    parts[::2] = [re.sub(r"([\\@<>&#%$*])", r"\\\1", part) for part in parts[::2]]
    return "".join(parts)


def converted(lines: list[str]) -> list[str]:
    result = []
    for line in lines:
        # The comment starts at the first // that is outside a string.
        found = re.fullmatch(r'((?:[^"/]|"(?:\\.|[^"\\])*"|/(?!/))*)//(.*)', line)
        if not found or re.match(r" (namespace|NOLINT|clang-format)", found[2]):
            result.append(line)
        elif found[1].strip():
            result.append(f"{found[1]}///<{escaped(found[2])}")
        elif found[2].startswith("   "):  # Doxygen takes four more spaces for an example.
            result.append(f"{found[1]}///  {found[2]}")
        else:
            result.append(f"{found[1]}///{escaped(found[2])}")
    # A comment that follows "#pragma once" describes the whole file.
    if len(result) > 2 and result[0] == "#pragma once" and result[2].startswith("///"):
        result[1] = "/// @file"
    return result


if __name__ == "__main__":
    print("\n".join(converted(Path(sys.argv[1]).read_text().splitlines())))
