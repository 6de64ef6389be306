"""The token that writers need: the one that was given, or else one of our own, kept in a file."""

import fcntl
import logging
import os
import re
import secrets
from pathlib import Path

from newspop_stream.errors import NewspopError

logger = logging.getLogger(__name__)

_OWNER_ONLY = 0o600
_GROUP_AND_OTHERS = 0o077


def checked_token(text: str, name: str = "--token") -> str:
    token = text.strip()
    if not re.fullmatch("[!-~]+", token):
        raise NewspopError(f"{name} must be printable ASCII, with no spaces")
    return token


def users_token_file() -> Path:
    state = os.environ.get("XDG_STATE_HOME", "")
    folder = Path(state if state.startswith("/") else "~/.local/state")
    return folder / "newspop" / "token"


def kept_token(path: Path) -> str | None:
    """Made on first use. None if the file cannot be used, which is no reason to stop serving readers."""
    try:
        path = path.expanduser().absolute()
        token = checked_token(_read_or_make(path), "its content")
    except (OSError, RuntimeError, NewspopError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        logger.warning("cannot keep a token in %s: %s; posted events are refused until you give --token", path, cause)
        return None
    logger.info("posted events need the token in %s", path)
    return token


def _read_or_make(path: Path) -> str:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Opened for reading only, so that a token which is there already serves on a read-only file system.
    with os.fdopen(os.open(path, os.O_RDONLY | os.O_CREAT, _OWNER_ONLY), encoding="latin-1") as file:
        # Servers that start together must end up with one token.
        fcntl.flock(file, fcntl.LOCK_EX)
        if path.stat().st_mode & _GROUP_AND_OTHERS:
            path.chmod(_OWNER_ONLY)
            logger.warning("%s was open to other users, and no longer is; delete it and restart for a new token", path)
        token = file.read().strip()
        if not token:
            token = secrets.token_hex(32)
            path.write_text(token + "\n")
        return token
