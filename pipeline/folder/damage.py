"""Finding the files of tables that are lost, or are no longer what the job wrote."""

from collections import defaultdict

from pipeline.folder.publishing import OutputFolder
from pipeline.folder.state import PART_FILES, Checksum, State


def damaged_files(folder: OutputFolder, state: State) -> list[str]:
    """Only a file whose stamp has changed is read. If it is whole, as after a copy, the state gets its new stamp."""
    listed = {
        f"{table}/{name}": info
        for table in {name.rpartition("/")[0] for name in state.checksums}
        for name, info in folder.storage.listing(f"{folder.path}/{table}").items()
    }
    damaged = []
    for name, checksum in state.checksums.items():
        if (info := listed.get(name)) is None or info.size != checksum.size:
            damaged.append(name)
        elif info.stamp != checksum.stamp:
            if Checksum.of(folder.storage.read(f"{folder.path}/{name}")).crc == checksum.crc:
                checksum.stamp = info.stamp
            else:
                damaged.append(name)
    return damaged


def by_part(names: list[str]) -> dict[int, list[str]]:
    parts = defaultdict(list)
    for table, _, file in (name.rpartition("/") for name in names):
        if table in PART_FILES:
            parts[int(file.removeprefix("storyseg-").removesuffix(".parquet"))].append(table)
    return dict(parts)
