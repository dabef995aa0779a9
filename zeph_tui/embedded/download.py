"""Fetching weights from the hub.

`hf_hub_download` throws a partial file away, so the bytes are fetched here, through the library's
session, into a file that a later run goes on with.
"""

import asyncio
import hashlib
import logging
import re
import shutil
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from http import HTTPStatus
from pathlib import Path

from zeph_tui.base.concurrency import in_background, in_thread
from zeph_tui.base.errors import ProviderError, UserError
from zeph_tui.base.text import size_in_words
from zeph_tui.catalog.hosts import HOSTS, LOCAL
from zeph_tui.catalog.ids import repository_of
from zeph_tui.embedded.weights import Download, NeedsDownload, best_file, download_folder
from zeph_tui.providers.errors.failures import root_cause

# Lets the first run name a size without a call to the hub. A larger file is asked about again.
_MAX_DEFAULT_MODEL_BYTES = 2_000_000_000
_SILENCE_SECONDS = 30
_TRIES_WITHOUT_PROGRESS = 3
_SHA256 = re.compile(r"[0-9a-f]{64}")
_OTHER_WAYS = (
    "You can also fetch a GGUF file yourself and pass its path to --model, set HF_ENDPOINT to a "
    "mirror, or use a key or a local server."
)


async def plan_download(model: str) -> Download:
    if model == HOSTS[LOCAL].default_model:
        return Download(model, _MAX_DEFAULT_MODEL_BYTES)
    return await in_thread(lambda: _look_up(model))


async def fetch(agreed: Download, progress: Callable[[int, int], None]) -> None:
    """Download what the user agreed to. Cancelling keeps what has arrived."""
    download = agreed
    if not agreed.url:
        download = await in_thread(lambda: _look_up(agreed.model))
    if download.size > agreed.size:
        raise NeedsDownload(download)
    transfer = _Transfer(download)
    done = asyncio.wrap_future(in_background(transfer.run))
    try:
        while not done.done():
            progress(transfer.arrived, download.size)
            await asyncio.wait([done], timeout=0.2)
        done.result()
        progress(download.size, download.size)
    finally:
        transfer.cancelled.set()
        done.cancel()


def _look_up(model: str) -> Download:
    import huggingface_hub as hub

    from zeph_tui.embedded.hub_client import route_hub_calls

    logging.getLogger(hub.__name__).setLevel(logging.CRITICAL)  # It would write over the screen.
    repository, quantization = repository_of(model) or (model, "")
    with _explained(model):
        route_hub_calls(_SILENCE_SECONDS)
        name = best_file(hub.list_repo_files(repository), quantization)
        if not name:
            kind = f"{quantization} GGUF".strip()
            raise UserError(
                f"{repository} has no {kind} file in one piece. Name a repository that has one; "
                "such names often end in -GGUF."
            )
        url = hub.hf_hub_url(repository, name)
        about = hub.get_hf_file_metadata(url, timeout=_SILENCE_SECONDS)
        if not about.size:
            raise OSError("the hub did not say how large it is")
    file = download_folder(repository) / Path(name).name
    return Download(model, about.size, url, file, about.etag or "")


class _Transfer:
    def __init__(self, download: Download) -> None:
        self._download = download
        self.arrived = download.partial.stat().st_size if download.partial.exists() else 0
        self.cancelled = threading.Event()

    def run(self) -> None:
        import httpx2
        from filelock import FileLock, Timeout

        download, partial = self._download, self._download.partial
        with _explained(download.model):
            partial.parent.mkdir(parents=True, exist_ok=True)
            try:
                lock = FileLock(partial.with_suffix(".lock")).acquire(timeout=2)
            except Timeout:
                raise OSError("another window is downloading it") from None
            with lock:
                partial.touch()
                self._check_room()
                idle_tries = 0
                while (before := partial.stat().st_size) < download.size:
                    try:
                        self._append(before)
                    except httpx2.TransportError:
                        if idle_tries >= _TRIES_WITHOUT_PROGRESS:
                            raise
                    idle_tries = 0 if partial.stat().st_size > before else idle_tries + 1
                    if self.cancelled.wait(idle_tries / 2):
                        return
                    if idle_tries > _TRIES_WITHOUT_PROGRESS:
                        raise OSError("the hub keeps sending only a part of it")
                self._verify()
                partial.replace(download.file)
            partial.with_suffix(".lock").unlink(missing_ok=True)

    def _check_room(self) -> None:
        folder, needed = self._download.file.parent, self._download.size - self.arrived
        if (free := shutil.disk_usage(folder).free) < needed:
            room = f"{size_in_words(needed)}, and {folder} has {size_in_words(free)} free"
            raise OSError(f"it needs {room}")

    def _append(self, start: int) -> None:
        import huggingface_hub as hub

        headers = {"Accept-Encoding": "identity"}
        if token := hub.get_token():  # A redirect to another host drops it.
            headers["Authorization"] = f"Bearer {token}"
        if start:
            headers["Range"] = f"bytes={start}-"
        url = self._download.url
        with hub.get_session().stream("GET", url, headers=headers, follow_redirects=True) as reply:
            reply.raise_for_status()
            resumed = reply.status_code == HTTPStatus.PARTIAL_CONTENT
            self.arrived = start if resumed else 0
            with self._download.partial.open("ab" if resumed else "wb") as stream:
                for chunk in reply.iter_bytes():
                    self.arrived += stream.write(chunk)
                    if self.cancelled.is_set() or self.arrived > self._download.size:
                        return

    def _verify(self) -> None:
        download = self._download
        whole = download.partial.stat().st_size == download.size
        if whole and _SHA256.fullmatch(download.etag):
            with download.partial.open("rb") as stream:
                whole = hashlib.file_digest(stream, "sha256").hexdigest() == download.etag
        if not whole:
            download.partial.unlink()
            raise OSError("the file arrived damaged, and was removed")


@contextmanager
def _explained(model: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # The hub's, its HTTP client's and the disk's.
        raise ProviderError(
            f"Could not download {model}: {_cause(error)}. "
            f"A new try goes on from what has arrived. {_OTHER_WAYS}"
        ) from None


def _cause(error: Exception) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN, HTTPStatus.NOT_FOUND):
        return f"the hub answered {status}. Check the name; a gated repository needs HF_TOKEN"
    if isinstance(error, ProviderError):  # A wrong proxy or certificate variable.
        return str(error).rstrip(".")
    if status:
        return f"the hub answered {status}"
    if isinstance(error, OSError) and type(error).__module__ == "builtins":
        return error.strerror or str(error)
    return root_cause(error)
