"""Keep a SQLite full-text index of stories current, search it, and follow a topic across days.

python examples/search_index.py stories.db update out
python examples/search_index.py stories.db search 台风
python examples/search_index.py stories.db follow STORY_ID
"""

import argparse
import json
import os
import re
import sqlite3
from collections.abc import Iterable
from contextlib import closing

import pyarrow.compute as pc

import storyseg

SCHEMA = """
    CREATE TABLE IF NOT EXISTS runs (run_id TEXT PRIMARY KEY);
    CREATE TABLE IF NOT EXISTS folder (id INTEGER PRIMARY KEY, path TEXT);
    CREATE TABLE IF NOT EXISTS stories (
        id INTEGER PRIMARY KEY, story_id TEXT UNIQUE, program_id TEXT, aired_at TEXT, title TEXT, terms TEXT
    );
    CREATE VIRTUAL TABLE IF NOT EXISTS search USING fts5(text, tokenize = 'porter unicode61');
"""
COLUMNS = ["story_id", "program_id", "aired_at", "title", "terms", "text"]


def spaced(text: str) -> str:
    """FTS5 cannot split Chinese into words. With each character a token, a word of any length is a phrase."""
    return re.sub("([\u3400-\u9fff])", r" \1 ", text)


def phrase(text: str) -> str:
    """Quoted, so that nothing in it is taken for FTS5's syntax."""
    return '"' + spaced(text).replace('"', '""') + '"'


def update(index: sqlite3.Connection, folder: str) -> str:
    """Replace every story that a run since the last update touched with what the folder holds now.

    That needs no order among the runs, so missed nights are caught up. One transaction makes it safe to repeat.
    """
    results = storyseg.Results(folder)
    applied = [run_id for (run_id,) in index.execute("SELECT run_id FROM runs")]
    log = results.dataset("changes")
    if applied and not log.count_rows(pc.field("run_id") == min(applied)):
        raise storyseg.UsageError(f"the index was not made from {folder} as it now is: delete it, and update again")
    changes = log.to_table(["run_id", "story_id"], filter=~pc.field("run_id").isin(applied) if applied else None)
    touched, written = changes["story_id"].unique(), 0
    with index:
        index.execute("REPLACE INTO folder VALUES (1, ?)", (folder if "://" in folder else os.path.abspath(folder),))
        for story_id in touched.to_pylist():
            index.execute("DELETE FROM search WHERE rowid = (SELECT id FROM stories WHERE story_id = ?)", (story_id,))
            index.execute("DELETE FROM stories WHERE story_id = ?", (story_id,))
        for file in results.dataset("stories").get_fragments():
            wanted = pc.is_in(file.to_table(columns=["story_id"])["story_id"], touched)
            if pc.any(wanted).as_py():
                stories = file.to_table(columns=[*COLUMNS, "kind"]).filter(wanted).filter(pc.field("kind") == "story")
                written += len(stories)
                for story in stories.to_pylist():
                    insert(index, story)
        index.executemany("INSERT INTO runs VALUES (?)", zip(changes["run_id"].unique().to_pylist()))
    return f"{len(touched)} stories changed, {written} written"


def insert(index: sqlite3.Connection, story: dict) -> None:
    story["terms"] = json.dumps({term["term"]: term["weight"] for term in story["terms"]})
    row = index.execute("INSERT INTO stories VALUES (NULL, :story_id, :program_id, :aired_at, :title, :terms)", story)
    index.execute("INSERT INTO search (rowid, text) VALUES (?, ?)", (row.lastrowid, spaced(story["text"])))


def search(index: sqlite3.Connection, words: Iterable[str]) -> list[sqlite3.Row]:
    sql = "SELECT stories.* FROM search JOIN stories ON id = search.rowid WHERE search MATCH ? ORDER BY rank LIMIT 20"
    return index.execute(sql, (" AND ".join(map(phrase, words)),)).fetchall()


def follow(index: sqlite3.Connection, story_id: str) -> list[sqlite3.Row]:
    """The stories on this one's topic in the folder's `topics` table, in the order in which they aired."""
    if not index.execute("SELECT 1 FROM stories WHERE story_id = ?", (story_id,)).fetchone():
        raise storyseg.UsageError(f"the index has no story {story_id}")
    if not (folder := index.execute("SELECT path FROM folder").fetchone()):
        raise storyseg.UsageError("the index does not know its output folder: run update")
    topics = storyseg.Results(folder["path"]).dataset("topics")
    topic = topics.to_table(["topic_id"], filter=pc.field("story_id") == story_id)["topic_id"]
    if not len(topic):
        raise storyseg.UsageError(f"story {story_id} has no topic yet: run storyseg topics")
    members = topics.to_table(["story_id"], filter=pc.field("topic_id") == topic[0])["story_id"].to_pylist()
    sql = "SELECT * FROM stories WHERE story_id IN (SELECT value FROM json_each(?)) ORDER BY aired_at, id"
    return index.execute(sql, (json.dumps(members),)).fetchall()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("index", help="the SQLite file")
    parser.add_argument("action", choices=("update", "search", "follow"))
    parser.add_argument("values", nargs="+", help="an output folder, words to search for, or a story's id")
    args = parser.parse_args()
    if args.action != "update" and not os.path.exists(args.index):
        parser.error(f"{args.index} does not exist: run update first")
    with closing(sqlite3.connect(args.index)) as index:
        index.row_factory = sqlite3.Row
        index.executescript(SCHEMA)
        try:
            if args.action == "update":
                print(update(index, args.values[0]))
                return
            stories = search(index, args.values) if args.action == "search" else follow(index, args.values[0])
        except storyseg.StorysegError as error:
            parser.error(str(error))
        for story in stories:
            print(story["story_id"], (story["aired_at"] or "-")[:10], story["program_id"], story["title"], sep="\t")


if __name__ == "__main__":
    main()
