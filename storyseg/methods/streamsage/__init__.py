"""The pieces of StreamSage's segmenter (TRECVID 2003) that its four methods share. None reads a label."""
