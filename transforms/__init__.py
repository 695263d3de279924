"""Beam transforms for use in any pipeline. They only wire up the library."""

from transforms.fitting import FitModel, StatisticsFn
from transforms.programs import Analyse, ReadPrograms, SegmentStories
from transforms.tasks import Barrier, Spread

__all__ = ["Analyse", "Barrier", "FitModel", "ReadPrograms", "SegmentStories", "Spread", "StatisticsFn"]
