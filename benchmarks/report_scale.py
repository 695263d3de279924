"""Time the report of a large output folder: making it, opening it, and searching it.

    python benchmarks/report_scale.py [--programs 100000] [--work FOLDER] [--browser chromium]

The folder is made as in downstream.py, so any word occurs all over it. 100,000 programs take about 5 GB.
"""

import argparse
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil
from downstream import COMMAND, CORPORA, PROGRAMS_IN_A_PART, enlarge, measure, sample
from report_browser import PROGRAMS, start

from pipeline.cli.main import main as storyseg

SETTLING_TRIES = 20
QUERIES = ("the", "ukraine", "ukraine drones", "volcano", "xylophone", "中", "经济", "中央经济工作会议")
_SEARCH = """
    const done = arguments[0], outcome = document.getElementById("outcome");
    const check = () => outcome.textContent.includes("stor") ? done(outcome.textContent) : setTimeout(check, 10);
    check()"""


def browse(name: str, site: Path) -> None:
    """A search includes opening its page. CPU time is that of all the browser's processes."""
    print(f"\n| in {name} | seconds | CPU seconds | hits |\n|---|---|---|---|")
    with start(name, site, bidi=False) as driver:

        def cpu() -> dict[int, float]:
            used = {}
            for process in psutil.Process(driver.service.process.pid).children(recursive=True):
                with suppress(psutil.NoSuchProcess):
                    used[process.pid] = sum(process.cpu_times()[:2])
            return used

        def visit(label: str, page: Path, query: str = "") -> None:
            driver.get((site / "model.html").as_uri())
            for _ in range(SETTLING_TRIES):  # until the browser has finished starting, or cleaning up
                used = cpu()
                time.sleep(0.3)
                if sum(cpu().values()) - sum(used.values()) < 0.02:
                    break
            began, used = time.perf_counter(), cpu()
            driver.get(page.as_uri() + (query and f"#q={query}"))
            hits = query and driver.execute_async_script(_SEARCH)
            spent = sum(seconds - used.get(pid, 0) for pid, seconds in cpu().items())
            print(f"| {label} | {time.perf_counter() - began:.2f} | {spent:.2f} | {hits} |", flush=True)

        visit("open the overview", site / "index.html")
        visit("open the longest program", max(site.glob("programs/*"), key=lambda path: path.stat().st_size))
        for query in QUERIES:
            visit(f"search {query}", site / "search.html", query)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--programs", type=int, default=100_000)
    parser.add_argument("--browser", choices=PROGRAMS, default="chromium")
    parser.add_argument("--work", help="where the temporary folder is made")
    args = parser.parse_args()
    if not CORPORA.is_dir():
        parser.error(f"the corpora are not in {CORPORA}")
    with tempfile.TemporaryDirectory(dir=args.work) as name:
        shard, out, site = (Path(name, each).resolve() for each in ("sample.jsonl", "out", "site"))
        sample(shard, min(args.programs, PROGRAMS_IN_A_PART))
        if status := storyseg(["segment", str(shard), "--output", str(out), "--workers", "1"]):
            raise SystemExit(status)
        enlarge(out, max(1, args.programs // PROGRAMS_IN_A_PART))
        print(f"| {args.programs:,} programs | seconds | CPU seconds | peak MB |\n|---|---|---|---|")
        for step in ("the first report", "the next"):
            measure(step, COMMAND, "report", out, "--output", site)
        print(f"\nThe site takes {sum(path.stat().st_size for path in site.rglob('*')) / 1e6:,.0f} MB.")
        browse(args.browser, site)


if __name__ == "__main__":
    main()
