"""One module a command, with `add_arguments(parser)` and `run(args)`. Heavy imports wait until `run`."""
