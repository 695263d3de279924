from hypothesis import given, settings
from hypothesis import strategies as st

from storyseg.errors import UnusableInputError
from storyseg.readers.times import clock_times, parse_seconds, parse_times

NEARLY_CLOCKS = st.from_regex(r"([0-9]{0,3}:)?[0-9]{1,3}:[0-6][0-9][.,][0-9]{2,4}", fullmatch=True)


def test_a_column_of_clock_times_is_read_at_once():
    assert clock_times(["0:01.500", "59:59,999", "1:02:03.004", "99:00:00.001"]) == [
        1.5,
        3599.999,
        3723.004,
        356400.001,
    ]
    assert clock_times(["0:01.500", None]) is clock_times(["0:01.5"]) is clock_times([]) is None


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(NEARLY_CLOCKS, min_size=1, max_size=2))
def test_a_column_gives_what_each_of_its_cells_does(cells):
    def alone(cell):
        try:
            return parse_seconds(cell)
        except UnusableInputError:
            return None

    assert parse_times(cells, lambda *_: None) == list(map(alone, cells))
