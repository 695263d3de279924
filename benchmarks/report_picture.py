"""Make docs/report.png from the bundled example, with the default method. Needs Chromium on PATH, and playwright."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

ROOT = Path(__file__).resolve().parents[1]
COMMAND = Path(sys.executable).parent / "storyseg"
PROGRAM = "harbour-2024-09-09"


def main() -> None:
    with tempfile.TemporaryDirectory() as work, sync_playwright() as driver:
        subprocess.run([COMMAND, "segment", ROOT / "examples" / "newscasts", "--output", "out"], cwd=work, check=True)
        subprocess.run([COMMAND, "report", "out", "--output", "site"], cwd=work, check=True)
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-lcd-text"])
        page = browser.new_page(viewport={"width": 1200, "height": 900}, offline=True)
        page.goto(Path(work, "site", "programs", f"{PROGRAM}.html").as_uri())
        page.wait_for_selector("body[data-turn]")
        page.screenshot(path=ROOT / "docs" / "report.png")


if __name__ == "__main__":
    main()
