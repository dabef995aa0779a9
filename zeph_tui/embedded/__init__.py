"""The provider `local`: llama.cpp's server in a child process, and the weights that it loads."""

from importlib.util import find_spec

NOT_INSTALLED = (
    "The embedded model needs the extra named local. In the checkout: pip install '.[local]'"
)


def is_installed() -> bool:
    return all(map(find_spec, ("xllamacpp", "huggingface_hub")))
