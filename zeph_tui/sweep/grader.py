"""Whether an answer is right: it holds what was expected, or a command accepts it."""

import asyncio
import os
import re
import signal
import unicodedata
from contextlib import suppress
from decimal import Decimal

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import one_line
from zeph_tui.sweep.cases import Case

CHECK_SECONDS = 60
_CANNOT_RUN = (126, 127)  # The shell's own exit statuses.
_MAX_VARIABLE_CHARS = 30_000
_PLAIN = str.maketrans("‘’“”−", "''\"\"-", "*`")
_LETTER = r"[^\W_\u0e00-\u9fff\uac00-\ud7a3]"  # Chinese and its like put no spaces between words.
_DIGITS = r"(?:[0-9]{1,3}(?:,[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?|(?<!\.)\.[0-9]+"
# A part of a fraction, a time or a version is not a whole number, and 3-5 holds no -5.
_NUMBER = re.compile(
    rf"(?<!{_LETTER})(?<![0-9][./:])(?:(?<![-)])-|(?<!\.)|(?<=\.\.)|(?<={_LETTER}\.))"
    rf"(?>{_DIGITS})(?![./:][0-9])"
)


def holds(answer: str, expect: str) -> bool:
    """Tell whether an answer has the expected text as whole words, or as a whole number."""
    answer, expect = _plain(answer), _plain(expect) or expect
    if (wanted := _number(expect)) is not None:
        if wanted in (_number(found) for found in _NUMBER.findall(answer)):
            return True
        if "," not in expect:
            return False
    if expect not in ("A", "I"):  # As a choice, these must not be found in "a" or "i.e.".
        answer, expect = answer.casefold(), expect.casefold()
    before = rf"(?<!{_LETTER})" if re.match(_LETTER, expect) else ""
    after = rf"(?!{_LETTER}|'t\b)" if re.match(_LETTER, expect[-1]) else ""
    if expect[0].isdigit():
        before += r"(?<![0-9][.,])"
    if expect[-1].isdigit():
        after += r"(?![.,][0-9])"
    return bool(re.search(before + re.escape(expect) + after, answer))


def _plain(text: str) -> str:
    text = re.sub(r"(?<=\w)\*(?=\w)", "×", unicodedata.normalize("NFKC", text))
    return " ".join(text.translate(_PLAIN).replace("{,}", ",").split())


def _number(text: str) -> Decimal | None:
    if re.fullmatch(rf"[-+]?(?:{_DIGITS})", text):
        return Decimal(text.replace(",", ""))
    if re.fullmatch(r"[-+]?[0-9]+,[0-9]+", text):  # As much of the world writes decimals.
        return Decimal(text.replace(",", "."))
    return None


async def passes(command: str, answer: str, case: Case) -> bool:
    """Run the user's command with the answer on its stdin. One that hangs has not passed."""
    variables = {"ZEPH_PROMPT": case.prompt, "ZEPH_EXPECT": case.expect or ""}
    process = await asyncio.create_subprocess_shell(
        command,
        stdin=asyncio.subprocess.PIPE,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=asyncio.subprocess.PIPE,
        env=os.environ
        | {name: text[:_MAX_VARIABLE_CHARS].replace("\0", "") for name, text in variables.items()},
        start_new_session=True,
    )
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            _, errors = await process.communicate(answer.encode(errors="replace"))
    except TimeoutError:
        return False
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
    if process.returncode in _CANNOT_RUN:
        said = one_line(errors.decode(errors="replace"), 200)
        raise UserError(f"The command of --check could not be run: {said}")
    return process.returncode == 0
