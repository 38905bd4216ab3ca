"""Every relative link in the manual, and every page that the code names, leads somewhere."""

import re
import unittest
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
CODE = ["adapters", "bench", "cli", "examples", "include", "packaging", "python", "src", "tests"]


def prose(page):
    return re.sub(r"(?ms)^```.*?^```", "", page.read_text())


def anchors(page):
    """As GitHub makes them from headings."""
    seen = Counter()
    for heading in re.findall(r"(?m)^#+ (.*)", prose(page)):
        anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
        yield f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor
        seen[anchor] += 1


def resolves(source, link):
    path, _, anchor = link.partition("#")
    target = source.parent / path if path else source
    return target.exists() and (not anchor or anchor in anchors(target))


class LinksTest(unittest.TestCase):
    def test_links_and_anchors_resolve(self):
        links = [(p, link) for p in PAGES for link in re.findall(r"\]\(([^):]+)\)", prose(p))]
        self.assertTrue(links)
        broken = [f"{page.name}: {link}" for page, link in links if not resolves(page, link)]
        self.assertFalse(broken, "\n".join(broken))

    def test_the_readme_lists_every_page(self):
        readme = (ROOT / "README.md").read_text()
        for page in ROOT.glob("docs/*.md"):
            self.assertTrue(f"(docs/{page.name})" in readme, page.name)

    def test_pages_that_the_code_names_exist(self):
        files = [ROOT / "dev", *(file for name in CODE for file in (ROOT / name).rglob("*"))]
        broken = [
            f"{file.relative_to(ROOT)}: {link}"
            for file in files
            if file.is_file() and file.suffix in ("", ".cc", ".h", ".py", ".pyi", ".sh", ".txt")
            for link in re.findall(r"\bdocs/[\w-]+\.md[\w#-]*", file.read_text(errors="replace"))
            if not resolves(ROOT / "README.md", link)
        ]
        self.assertFalse(broken, "\n".join(broken))
