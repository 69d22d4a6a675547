"""The errors that reach an animator."""


class FootworkError(Exception):
    """A request that cannot be met. The message is one sentence with the object, the cause and the cure."""


class NotABipedError(FootworkError):
    """The skeleton does not stand on two legs."""
