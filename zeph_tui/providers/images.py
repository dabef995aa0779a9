"""Fits images to what a host takes. The chat keeps each one as it was given."""

import math
import threading
import warnings
from dataclasses import replace
from io import BytesIO
from typing import NamedTuple
from weakref import WeakKeyDictionary

from zeph_tui.base.messages import Attachment
from zeph_tui.catalog.spec import ModelSpec

_PNG, _JPEG, _WEBP, _GIF = (f"image/{name}" for name in ("png", "jpeg", "webp", "gif"))
_MORE_TYPES = {"anthropic": (_WEBP, _GIF), "openai": (_WEBP, _GIF), "gemini": (_WEBP,)}
_MAX_PIXELS = 30_000_000  # OpenAI's limit. The others here are Claude's.
_SIDE, _MANY_FILES, _SIDE_AMONG_MANY = 8_000, 20, 2_000
_BASE64_BYTES, _BASE64_BYTES_ON_A_CLOUD = 10_000_000, 5_000_000
_SHRINK = 0.75


class Bounds(NamedTuple):
    side: int
    base64_bytes: int
    types: tuple[str, ...]


# Each step of a chat sends all its images again. None stands for one that goes as it is.
_fitted = WeakKeyDictionary[Attachment, dict[Bounds, Attachment | None]]()
_one_at_a_time = threading.Lock()


def bounds_of(spec: ModelSpec, files: int) -> Bounds:
    """Return what each image must keep to, in a request with this many images and PDFs."""
    is_claude = spec.maker == "anthropic"
    may_be_on_a_cloud = is_claude and spec.host.name != "anthropic"  # A gateway does not say.
    return Bounds(
        _SIDE_AMONG_MANY if is_claude and files > _MANY_FILES else _SIDE,
        _BASE64_BYTES_ON_A_CLOUD if may_be_on_a_cloud else _BASE64_BYTES,
        (_PNG, _JPEG, *_MORE_TYPES.get(spec.maker or "", ())),
    )


def fitted(image: Attachment, bounds: Bounds) -> Attachment:
    known = _fitted.setdefault(image, {})
    if bounds not in known:
        try:
            # They would print over the screen. The filter is one for all threads.
            with _one_at_a_time, warnings.catch_warnings(action="ignore"):
                known[bounds] = _redrawn(image, bounds)
        except Exception:  # A damaged file raises errors of any kind. Its host is left to judge.
            known[bounds] = None
    return known[bounds] or image


def _redrawn(file: Attachment, bounds: Bounds) -> Attachment | None:
    from PIL import Image, ImageOps

    max_bytes = bounds.base64_bytes // 4 * 3
    with Image.open(BytesIO(file.data), formats=("PNG", "JPEG", "WEBP", "GIF")) as given:
        scale = min(1, bounds.side / max(given.size), (_MAX_PIXELS / math.prod(given.size)) ** 0.5)
        if scale == 1 and len(file.data) <= max_bytes and file.media_type in bounds.types:
            return None
        image = ImageOps.exif_transpose(given).convert("RGBA")
    flat = Image.new("RGB", image.size, "white")
    flat.paste(image, mask=image)
    # PNG keeps text sharp, so it is tried first unless the image is a photograph.
    media_type = _JPEG if file.media_type == _JPEG else _PNG
    while True:
        width, height = (max(1, math.floor(side * scale + 1e-6)) for side in flat.size)
        smaller = flat.resize((width, height), Image.Resampling.LANCZOS)
        smaller.save(saved := BytesIO(), media_type.split("/")[1], quality=80, compress_level=1)
        if saved.tell() <= max_bytes:
            return replace(file, media_type=media_type, data=saved.getvalue())
        scale *= _SHRINK if media_type == _JPEG else 1
        media_type = _JPEG
