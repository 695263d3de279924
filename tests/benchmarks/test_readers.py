import sys

from benchmarks import readers


def test_every_format_gets_a_row(monkeypatch, capsys):
    monkeypatch.setattr(readers, "SIZES", {"1 min": 15})
    monkeypatch.setattr(sys, "argv", ["readers.py", "--seconds", "0"])
    readers.main()
    rows = [line for line in capsys.readouterr().out.splitlines() if line.startswith("| `")]
    assert [row.split("`")[1] for row in rows] == list(readers.FORMATS)
