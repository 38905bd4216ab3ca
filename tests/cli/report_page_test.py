"""The HTML report, as a browser reads it."""

import os
import shutil
import subprocess
from html.parser import HTMLParser

from harness import TIMEOUT, CommandTest, events, key

MARKUP = """<img src=x onerror="document.title='ran'"><script>&amp;<!--"""
CORRUPT = b"\x1f\x8b\x08\x00 cut short"
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, data):
        self.texts.append(data)


class ReportPageTest(CommandTest):
    def in_browser(self, path):
        names = "chromium", "chromium-browser", "google-chrome"
        browser = next(filter(None, map(shutil.which, names)), None)
        if browser is None:
            (self.fail if os.environ.get("CI") == "true" else self.skipTest)("no Chromium on PATH")
        command = [browser, *FLAGS, f"--user-data-dir={self.root / 'profile'}"]
        if os.geteuid() == 0:
            command.append("--no-sandbox")  # Chromium will not start as root without it.
        command += ["--dump-dom", path.as_uri()]
        done = subprocess.run(command, capture_output=True, check=False, timeout=TIMEOUT)
        self.assertEqual(done.returncode, 0, done.stderr)
        return Page(done.stdout.decode())

    def test_keys_and_reasons_stay_text(self):
        self.configure(records={"columns": [{"name": "n", "type": "int64"}]})
        self.put(key(1), events("a"))
        self.put(key(2, MARKUP), events("b", "c", n="</td><b>bold</b>"))
        self.put(os.fsdecode(key(3, "\n").encode() + b"\xff"), CORRUPT)
        self.json("run", exits=1)
        self.configure(source={"url": "<iframe>"})
        self.json("run", exits=3)
        reason = self.json("rejects")["failed"][0]["reason"]
        self.assertIn("<b>bold", reason)
        path = self.root / "report.html"
        written = self.json("report", "--output", "report.html")
        self.assertEqual(written, {"output": "report.html", "bytes": path.stat().st_size})
        self.assertEqual(path.read_text(), self.json("report")["html"])

        page = self.in_browser(path)
        for text in key(2, MARKUP), reason, key(3, r"\x0a\xff"), "deliveries - partingest report":
            self.assertIn(text, page.texts)
        self.assertTrue(any("<iframe>" in text for text in page.texts))
        self.assertFalse({"script", "img", "b", "iframe", "link"} & {*page.tags})
        self.assertFalse({"src", "href", "onerror"} & {name for name, _ in page.attributes})
        self.assertIn(("http-equiv", "Content-Security-Policy"), page.attributes)
        self.assertEqual(
            [value for name, value in page.attributes if name == "id"],
            ["calendar", "volume", "lateness", "cost", "failures", "drift", "errors"],
        )
        self.assertEqual(page.tags.count("svg"), 4)

    def test_before_any_run(self):
        self.assertIn("Nothing has been listed yet.", Page(self.text("report")).texts)

    def test_the_page_is_bounded(self):
        self.configure(source={"layout": "{YYYY}-{MM}-{DD}/{HH}/"})
        for n in range(150):
            self.put(f"2025-08-01/00/{n}.json", CORRUPT)
        self.json("run", "--date", "2015-01-01T00")
        self.json("run", "--date", "2025-08-01T00", exits=1)
        html = self.text("report")
        self.assertLess(len(html), 200_000)
        self.assertEqual(Page(html).tags.count("tr"), 101)
        self.assertIn("The first 100", html)
