"""Reading a key from a password manager. A key stays in memory until a server refuses it."""

import subprocess
import threading
import time

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line, redacted

Command = str | tuple[str, ...]

_WAIT_SECONDS = 60  # Long enough to type a master password.
_keys: dict[Command, str] = {}
_expired: dict[Command, set[str]] = {}
# One turn asks for the key several times, and should not prompt for a password each time.
_FAILURE_STANDS_SECONDS = 3
_failures: dict[Command, tuple[float, UserError]] = {}
_one_at_a_time = threading.Lock()


def already_read(command: Command) -> str:
    return _keys.get(command, "")


def renew(command: Command, refused: str) -> str:
    """Run the command again, unless another request has already replaced the refused key."""
    with _one_at_a_time:
        if _keys.get(command) == refused:
            _expired.setdefault(command, set()).add(refused)  # First, so that it stays masked.
            del _keys[command]
    return read_key(command)


def all_read(command: Command) -> set[str]:
    """Return every key that the command has given, expired or not."""
    return {already_read(command), *_expired.get(command, ())}


def every_key() -> dict[Command, set[str]]:
    return {command: all_read(command) for command in (*_keys, *_expired)}


def read_key(command: Command) -> str:
    with _one_at_a_time:
        failed_at, failure = _failures.get(command, (0, None))
        if failure and time.monotonic() - failed_at < _FAILURE_STANDS_SECONDS:
            raise failure
        try:
            _keys[command] = _keys.get(command) or _run(command)
        except UserError as error:
            _failures[command] = (time.monotonic(), error)
            raise
        return _keys[command]


def _run(command: Command) -> str:
    try:
        done = subprocess.run(
            command,
            shell=isinstance(command, str),  # It comes from the user's own config, never a clone.
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8-sig",
            errors="replace",
            timeout=_WAIT_SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise _failed(f"gave no key in {_WAIT_SECONDS} s") from None
    except OSError as error:
        raise _failed(f"could not start: {error.strerror}") from None
    # `pass` and its kin print notes under the secret.
    key = done.stdout.strip().partition("\n")[0].strip()
    if done.returncode:
        said = one_line(redacted(done.stderr, key), 200).rstrip(".")
        raise _failed(f"ended with status {done.returncode}" + (f": {said}" if said else ""))
    if not key:
        raise _failed("printed nothing")
    return key


def _failed(cause: str) -> UserError:
    return UserError(f"api_key_command {cause}. Check that it prints the key when you run it.")
