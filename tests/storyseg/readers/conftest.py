import io
import json

import pytest

from storyseg.program import Program, Rejection
from storyseg.readers import ReadOptions, read


class Reading:
    """What one file gave."""

    def __init__(self, content, name, **options):
        if not isinstance(content, str | bytes):
            content = json.dumps(content, ensure_ascii=False)
        data = content if isinstance(content, bytes) else content.encode()
        results = list(read(io.BytesIO(data), f"/archive/{name}", ReadOptions(**options)))
        self.programs = [result for result in results if isinstance(result, Program)]
        self.rejections = [result for result in results if isinstance(result, Rejection)]

    @property
    def program(self):
        assert self.rejections == []
        (program,) = self.programs
        return program

    @property
    def rows(self):
        return [(utterance.start, utterance.end, utterance.text) for utterance in self.program.utterances]

    @property
    def texts(self):
        return [text for _, _, text in self.rows]

    @property
    def refusal(self):
        assert self.programs == []
        (rejection,) = self.rejections
        return rejection


@pytest.fixture(scope="session")
def reading():
    return Reading
