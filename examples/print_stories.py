"""Print the stories in an output folder: python examples/print_stories.py out"""

import itertools
import signal
import sys
import textwrap

from storyseg.results import Results


def clock(seconds: float | None) -> str:
    return "--:--" if seconds is None else f"{int(seconds // 60):02}:{int(seconds % 60):02}"


def main(folder: str) -> None:
    table = Results(folder).dataset("stories").to_table()
    stories = table.sort_by([("program_id", "ascending"), ("story_index", "ascending")]).to_pylist()
    for program_id, its_stories in itertools.groupby(stories, lambda story: story["program_id"]):
        print(f"\n{program_id}")
        for story in its_stories:
            terms = ", ".join(term["term"] for term in story["terms"][:5])
            print(f"  {clock(story['start_s'])}-{clock(story['end_s'])}  {story['title']}  [{terms}]")
            width = 45 if story["language"] == "zh" else 90  # a Chinese character is two columns wide
            print(" " * 15 + textwrap.wrap(story["text"] or "-", width)[0] + "…" * (len(story["text"]) > width))


if __name__ == "__main__":
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # ends quietly under `| head`
    main(sys.argv[1])
