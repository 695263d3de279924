"""The static site that shows an output folder. `site.write_report` writes it."""
