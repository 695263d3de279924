import re
import sys
import threading

import pytest

from pipeline import progress


@pytest.mark.parametrize("terminal", [False, True])
def test_the_latest_stage_is_shown_by_its_name(capsys, monkeypatch, terminal):
    states = [{}, {"reading": 0.5}, None, {"reading": 1.0, "segmenting": 0.25}]
    seen_all = threading.Event()

    def poll():
        if not states:
            seen_all.set()
        elif states[0] is None:
            raise OSError(states.pop(0))
        return states.pop(0) if states else {}

    monkeypatch.setattr(progress, "LOG_EVERY_S", 0.001)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with progress.showing(poll, 0.001):
        assert seen_all.wait(60)
    shown = capsys.readouterr().err
    assert re.findall(r"(\w+): +(\d+)%", shown) == [("reading", "50"), ("segmenting", "25")]
    assert shown.count("\n") == (0 if terminal else 2)


def test_time_left_follows_the_pace_since_the_stage_was_first_seen():
    assert progress.describe("segmenting", 0.25, elapsed_s=30) == "segmenting: 25%, 01:30 left"
    assert progress.describe("segmenting", 0.75, elapsed_s=30, initial=0.5) == "segmenting: 75%, 00:30 left"
