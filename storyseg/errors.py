"""Failures whose message is meant for the user, without a traceback."""


class StorysegError(Exception):
    """The work could not be done."""


class UsageError(StorysegError):
    """The call itself is wrong, or no input matched."""


class UnusableInputError(StorysegError):
    """One file or program cannot be used. The message is the reason for rejecting it."""


class ModelError(StorysegError):
    """A model file is damaged, or comes from a newer release."""
