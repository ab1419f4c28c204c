"""Runs the docs' blocks that are marked `sh test` or `sql test`, and follows their links."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CAPTURES = {
    "app.db": "fixtures/strided_copy.db",
    "before.db": "fixtures/strided_copy.db",
    "after.db": "fixtures/strided_copy_fixed.db",
    "all.db": "formats/format-1/strided_copy.db",
}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Docs(unittest.TestCase):
    def run_block(self, language, text, folder):
        command = ["bash", "-euo", "pipefail", "-c"]
        if language == "sql":
            command = ["gpuprof", "query", "app.db"]
        done = subprocess.run(
            [*command, text], cwd=folder, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)

    def test_examples_run(self):
        ran = 0
        for page in PAGES:
            with tempfile.TemporaryDirectory() as folder:
                for name, path in CAPTURES.items():
                    shutil.copyfile(ROOT / "tests" / path, Path(folder, name))
                for block in re.findall(r"(?ms)^```(sh|sql) test\n(.*?)^```", page.read_text()):
                    ran += 1
                    with self.subTest(page=page.name, block=block[1]):
                        self.run_block(*block, folder)
        self.assertGreater(ran, 20)

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
                target = page.parent / path if path else page
                with self.subTest(page=page.name, link=f"{path}#{anchor}"):
                    self.assertTrue(target.exists())
                    if anchor:
                        self.assertIn(anchor, anchors(target))


if __name__ == "__main__":
    os.environ["PATH"] = f"{sys.argv.pop(1)}:{os.environ['PATH']}"
    unittest.main()
