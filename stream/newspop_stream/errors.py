"""Errors, each of which says whether a retry helps."""


class NewspopError(Exception):
    """Something that the user must put right. The message is one line that names the cause."""


class BadEvent(ValueError):
    """One message or row is refused. A retry does not help, and its neighbours are unaffected."""


class StoreUnavailable(NewspopError):
    """The store cannot be reached or refuses writes. A retry helps once it is back."""


class AccessDenied(StoreUnavailable):
    """The store refuses our login. A process that is starting exits, and one that is running retries."""


class KafkaUnavailable(NewspopError):
    """Kafka cannot be reached. A retry helps once it is back."""


class Fenced(Exception):
    """A batch does not start at the stored offset, so nothing was written. Resume from that offset."""


class SinkUnavailable(NewspopError):
    """Events could not be handed on, and may or may not have been kept. A retry from the last checkpoint helps."""
