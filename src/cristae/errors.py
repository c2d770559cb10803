"""The error whose message is written for users."""


class CristaeError(Exception):
    """Bad data or a missing resource. The message names the cause and the remedy."""


class TooFewProteins(CristaeError):
    """A class, or the number of families, is too small for what was asked."""
