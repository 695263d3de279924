"""Cut broadcast-news transcripts into stories."""

__version__ = "0.1.0"
