"""Segmentation methods. `storyseg.fitting.method` says what each must define, and where it is."""
