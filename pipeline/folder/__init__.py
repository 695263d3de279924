"""The output folder: its catalog, lock, saved model and summary, and how a run is published."""
