"""Make docs/report.png from the bundled example, with the default method. Needs Chromium and chromedriver on PATH."""

import argparse
import tempfile
from pathlib import Path

from report_browser import resize, start

from pipeline.cli.main import main as storyseg

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = "harbour-2024-09-09"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "docs" / "report.png")
    picture = parser.parse_args().output
    with tempfile.TemporaryDirectory() as work, start("chromium", Path(work)) as driver:
        segment = ["segment", f"{ROOT}/examples/newscasts", "--output", f"{work}/out", "--workers", "1"]
        for arguments in (segment, ["report", f"{work}/out", "--output", f"{work}/site"]):
            if status := storyseg(arguments):
                raise SystemExit(status)
        resize(driver, 1200, 960)
        driver.get(Path(work, "site", "programs", f"{PROGRAM}.html").as_uri())
        driver.implicitly_wait(10)
        driver.find_element("css selector", "body[data-settled]")
        driver.save_screenshot(picture)


if __name__ == "__main__":
    main()
