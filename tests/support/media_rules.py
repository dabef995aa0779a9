"""What the real APIs refuse of a request's images and PDFs, in their own words."""

import base64
import io
import json
import re

from PIL import Image

from tests.support.files import PNG
from tests.support.rules import history_in, need


def files_in(value):
    """Yield the base64 of each image and PDF in a body, on any wire."""
    if isinstance(value, str) and (url := re.match(r"data:[\w/]+;base64,", value)):
        yield value[url.end() :]
    elif isinstance(value, dict):
        if value.get("type") == "base64" or "mimeType" in value:
            yield value["data"]
        yield from value.get("images", [])
        yield from files_in(list(value.values()))
    elif isinstance(value, list):
        for inner in value:
            yield from files_in(inner)


def images_in(body):
    """Return the format and the size of each image in a body."""
    files = map(base64.b64decode, files_in(history_in(body)))
    images = (Image.open(io.BytesIO(data)) for data in files if not data.startswith(b"%PDF"))
    return [(image.format, image.size) for image in images]


def check(host, path, body):
    files = list(files_in(history_in(body)))
    is_claude = "claude" in json.dumps([path, body.get("model")])
    for text in files:
        data = base64.b64decode(text)
        if data.startswith(b"%PDF"):
            need(b"/Encrypt" not in data, "The PDF specified is password protected.")
        elif data.startswith(PNG[:8] + b"damaged"):
            need("contents" not in body, "Provided image is not valid.")
            need(host != "ollama", "failed to process inputs: image: unknown format", status=500)
            need(is_claude, "The image data you provided does not represent a valid image.")
            need(False, "Could not process image")
        elif len(data) > 30 and not data.startswith(PNG[:16]):  # Else it only stands for an image.
            check_image(host, Image.open(io.BytesIO(data)), len(text), is_claude, len(files))


def check_image(host, image, size, is_claude, count):
    need(host != "gemini" or image.format != "GIF", "Unsupported MIME type: image/gif")
    need(host != "xai" or image.format in ("PNG", "JPEG"), "Unsupported image content type")
    need(host != "openai" or image.width * image.height <= 30_000 * 1024, "Too many image patches")
    if is_claude:
        limit = 5 if host in ("bedrock", "vertex") else 10
        need(size <= limit * 2**20, f"image exceeds {limit} MB maximum")
        words = "At least one of the image dimensions exceed max allowed size"
        need(max(image.size) <= 8000, f"{words}: 8000 pixels")
        need(
            count <= 20 or max(image.size) <= 2000, f"{words} for many-image requests: 2000 pixels"
        )
