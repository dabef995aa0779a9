"""The provider `local`: llama.cpp's server in a child process, and the weights that it loads."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

from zeph_tui.base.errors import UserError
from zeph_tui.base.text import size_in_words

if TYPE_CHECKING:
    from zeph_tui.embedded.download import Download

NOT_INSTALLED = (
    "The embedded model needs the extra named local. In the checkout: pip install '.[local]'"
)


class NeedsDownload(UserError):
    """The user has to agree first. The text is for where they cannot be asked."""

    def __init__(self, download: "Download") -> None:
        super().__init__(
            f"{download.model} has not been downloaded. To agree to its "
            f"{size_in_words(download.size)}, run the same command in a terminal. Or give "
            "--model the path of a GGUF file."
        )
        self.download = download


def is_installed() -> bool:
    return all(map(find_spec, ("xllamacpp", "huggingface_hub")))
