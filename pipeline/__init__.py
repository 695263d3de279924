"""The job: command line, runners, graphs and the output folder."""
