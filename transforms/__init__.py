"""The job's steps as Beam transforms, for use in any pipeline. They only wire up the library."""

from transforms.fitting import FitModel, StatisticsFn
from transforms.programs import Analyse, LatestCopies, ReadPrograms, SegmentStories
from transforms.writing import WriteTables

__all__ = ["Analyse", "FitModel", "LatestCopies", "ReadPrograms", "SegmentStories", "StatisticsFn", "WriteTables"]
