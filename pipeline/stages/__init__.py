"""The steps of the job as plain functions, without Beam. Each plans tasks or does one, and may be repeated."""

import threading
from collections.abc import Callable
from typing import Any

from pipeline.job import Job

_NO_TASK = ""  # keeps a stage without work from ending the graph early
_one_at_a_time = threading.Lock()  # a cluster's workers may have threads, and the tokenizers keep state


def plan_stage(_: None, plan: Callable[[Job], list[str]], job: Job) -> list[str]:
    return plan(job) or [_NO_TASK]


def run_task(run: Callable[[Job, str], Any], job: Job, task: str) -> Any:
    with _one_at_a_time:
        return None if task == _NO_TASK else run(job, task)
