FILE = """TOP|20240105235958|2024-01-05_2359_US_Example_News
DUR|00:00:10
ASR_01|2024-01-06 06:10|Source_Program=example
20240105235959.500|20240106000003.000|SEG_00|Type=Story start
20240105235959.500|20240106000001.000|CC1|>>> THE BRIDGE | AT LAST
20240105235959.500|20240106000001.000|POS_01|the/DT|bridge/NN
20240105235959.500|20240106000001.000|CC3|EL PUENTE ABRE SUS PUERTAS POR FIN
20240106000001.000|20240106000003.000|CC1|IS OPEN.
END|20240106000008|2024-01-05_2359_US_Example_News
"""
ROWS = [(1.5, 3.0, ">>> THE BRIDGE | AT LAST"), (3.0, 5.0, "IS OPEN.")]


def test_reads_one_track_across_midnight(reading):
    result = reading(FILE, "a.txt")
    assert result.rows == ROWS
    assert result.program.aired_at == "2024-01-05T23:59:58+00:00"


def test_teletext_pages(reading):
    assert reading(FILE.replace("|CC1|", "|888|"), "a.txt3").rows == ROWS


def test_a_bad_row_is_reported(reading):
    result = reading(FILE.replace("DUR|00:00:10", "20241399000000.000|20241399000001.000|CC1|NO SUCH DAY"), "a.seg")
    assert [rejection.line for rejection in result.rejections] == [2]
    assert len(result.programs[0].utterances) == 2


def test_the_older_rows_and_those_that_are_not_used(reading):
    rows = """TOP|20240105235958|2024-01-05_2359_US_Example_News
SegStart|20240105235959.500|Transport|Bridge
CCO|20240105235959.500|>>> THE BRIDGE | AT LAST
OTS|20240106000000
CCO|20240106000001.000|IS OPEN.
SegEnd|20240106000003.000|Transport|Bridge
"""
    first, second = reading(rows, "a.txt").rows
    assert first == ROWS[0] and second[::2] == ROWS[1][::2]


def test_ccextractors_caption_mode(reading):
    assert reading(FILE.replace("|CC1|", "|CC1|RU2|"), "a.txt").rows == ROWS
