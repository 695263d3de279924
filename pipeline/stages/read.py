"""Reading: input files become spooled programs, which any worker can fetch, and a list of their copies."""

import hashlib
import itertools
import pickle
from collections.abc import Iterable, Iterator

import msgspec

from pipeline.folder.catalog import Copy
from pipeline.inputs import InputFile, Reader
from pipeline.job import Job, divide
from storyseg.program import Program, Rejection

_SPOOL_SIZE = 4 << 20
_COST_OF_OPENING = 4 << 10  # in bytes of transcript
_COMPRESSION = 16  # on the high side, since too low a guess would leave workers unused
_decode_program = msgspec.json.Decoder(Program).decode


class Harvest(msgspec.Struct):
    """What reading some files gave."""

    stamps: dict[str, str] = {}
    copies: list[Copy] = []
    faults: list[Rejection] = []
    labels_used: list[str] = []


def weigh(file: InputFile) -> int:
    return _COST_OF_OPENING + file.size * (_COMPRESSION if file.source.lower().endswith((".gz", ".parquet")) else 1)


def plan(job: Job) -> list[str]:
    groups = divide(job.load("files", list[InputFile]), weigh, job.workers)
    return job.add_tasks("read", ((sum(map(weigh, group)), group) for group in groups))


def run(job: Job, task: str) -> None:
    labels = pickle.loads(job.load("labels", bytes)) if job.read_options.labels else None
    reader = Reader(job.storage, job.read_options, labels)
    harvest = Harvest()
    spool, spools = bytearray(), 0
    for copy, encoded in read_copies(reader, job.load(task, list[InputFile]), harvest):
        copy.spooled = (f"spool/{task.rpartition('/')[2]}-{spools}", len(spool))
        spool += encoded
        if len(spool) >= _SPOOL_SIZE:
            job.storage.write(f"{job.scratch}/{copy.spooled[0]}", bytes(spool))
            spool, spools = bytearray(), spools + 1
    if spool and copy.spooled:
        job.storage.write(f"{job.scratch}/{copy.spooled[0]}", bytes(spool))
    job.finish_task(task, harvest)


def read_copies(reader: Reader, files: list[InputFile], harvest: Harvest) -> Iterator[tuple[Copy, bytes]]:
    """Fills the harvest, and yields each copy with the bytes that its digest stands for."""
    for file in files:
        for record in reader.read(file):
            if isinstance(record, Rejection):
                harvest.faults.append(record)
                continue
            encoded = msgspec.json.encode(msgspec.structs.replace(record, source="", line=None))
            digest = hashlib.sha256(encoded).digest()[:16]
            harvest.copies.append(Copy(record.program_id, file.source, record.line, digest, len(encoded)))
            yield harvest.copies[-1], encoded
        harvest.stamps[file.source] = file.stamp
    harvest.stamps.update(dict.fromkeys(reader.unopened, ""))
    harvest.labels_used = reader.labels_used


def gather(job: Job) -> Harvest:
    total = Harvest()
    for harvest in job.outcomes("read", Harvest):
        total.stamps |= harvest.stamps
        total.copies += harvest.copies
        total.faults += harvest.faults
        total.labels_used += harvest.labels_used
    return total


def fetch(job: Job, copies: Iterable[Copy]) -> Iterator[Program]:
    """The spooled programs of these copies."""
    located = ((copy.spooled, copy) for copy in copies if copy.spooled)
    for spool, neighbours in itertools.groupby(located, key=lambda pair: pair[0][0]):
        with job.storage.open(f"{job.scratch}/{spool}") as stream:
            for (_, offset), copy in neighbours:
                stream.seek(offset)
                program = _decode_program(stream.read(copy.size))
                program.source, program.line = copy.source, copy.line
                yield program
