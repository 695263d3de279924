import numpy as np
import pytest

from storyseg.languages import derived


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(derived, "cache_folder", lambda: str(tmp_path))
    return tmp_path


@pytest.fixture
def builds():
    return []


@pytest.fixture
def squares(builds):
    @derived.kept_on_disk("numpy")
    def tables(size):
        builds.append(size)
        return np.arange(size), np.arange(size) ** 2

    return lambda size: tables(size)[1].tolist()


def test_a_table_is_built_once_for_each_argument(folder, builds, squares):
    assert [squares(3), squares(2), squares(3)] == [[0, 1, 4], [0, 1], [0, 1, 4]]
    assert builds == [3, 2]


def test_another_release_of_its_source_replaces_it(folder, builds, squares, monkeypatch):
    squares(3)
    monkeypatch.setattr(derived, "version", lambda package: "0.1")
    assert squares(3) == squares(3) == [0, 1, 4]
    assert builds == [3, 3]
    assert len(list(folder.iterdir())) == 1


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data.replace(np.int64(99**2).tobytes(), np.int64(5).tobytes()),
    ],
)
def test_a_damaged_file_is_built_again(folder, builds, squares, damage):
    expected = squares(100)
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert squares(100) == squares(100) == expected
    assert builds == [100, 100]


@pytest.mark.parametrize("where", [None, "missing"])
def test_it_works_without_a_folder_to_write_to(tmp_path, squares, monkeypatch, where):
    monkeypatch.setattr(derived, "cache_folder", lambda: where and str(tmp_path / where))
    assert squares(3) == [0, 1, 4]
    assert not list(tmp_path.iterdir())
