"""Opening an address in the user's browser, once they agree."""

import os
import subprocess
import sys

from zeph_tui.base.concurrency import in_background
from zeph_tui.base.questions import Approval, User


async def offer_page(user: User, title: str, url: str) -> bool:
    """Return whether the user agreed."""
    is_a_page = url.lower().startswith(("http://", "https://"))
    if not is_a_page or not await user.ask(Approval(title, url, in_turn=False)):
        return False
    # A process with no TERM: `webbrowser` would let a text browser or its noise take the screen.
    process = subprocess.Popen(  # noqa: ASYNC220
        [sys.executable, "-I", "-m", "webbrowser", url],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        env={name: value for name, value in os.environ.items() if name != "TERM"},
        start_new_session=True,
    )
    in_background(process.wait)
    return True
