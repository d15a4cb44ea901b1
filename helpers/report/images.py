"""A document's images: embedded as data URIs, or read from local files."""

import mimetypes
from base64 import b64decode, b64encode
from pathlib import Path
from urllib.parse import unquote

from bs4 import BeautifulSoup

from helpers.report import print_warning

SVG_MIME_TYPE = "image/svg+xml"
IMAGE_MIME_TYPES = [SVG_MIME_TYPE, "image/png", "image/jpeg", "image/gif"]  # preferred first
MAX_NAME_LENGTH = 80  # of a missing image, in messages


def encode_data_uri(mime_type: str, content: str) -> str:
    """The data URI of an image as a notebook stores it: SVG as text, other types in Base64."""
    if content.lstrip().startswith("<"):
        if "xmlns=" not in content:
            content = content.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)
        content = b64encode(content.encode()).decode()
    payload = "".join(content.split())
    return f"data:{mime_type};base64,{payload}"


def collect_images(
    document: BeautifulSoup, notebook_directory: Path, build_directory: Path
) -> list[Path]:
    """Copy each image into `build_directory` and update its `src`; return the local files read.

    Relative paths start at `notebook_directory`. Nothing is downloaded.
    """
    local_files = []
    for index, image in enumerate(document.select("img")):
        source = unquote(str(image.get("src", "")))
        mime_type = mimetypes.guess_type(source)[0] or ""
        is_supported = mime_type in IMAGE_MIME_TYPES
        file = notebook_directory / source
        if is_supported and ";base64," in source:
            content = b64decode(source.partition(",")[2])
        elif is_supported and not source.startswith("data:") and file.is_file():
            content = file.read_bytes()
            local_files.append(file)
        else:
            print_warning(
                f"The image {source[:MAX_NAME_LENGTH]} is not a local PNG, JPEG, GIF or SVG file."
            )
            description = image.get("alt") or Path(source).name[:MAX_NAME_LENGTH]
            image.replace_with(f"[missing image: {description}]")
            continue
        file_name = f"{index}{mimetypes.guess_extension(mime_type)}"
        (build_directory / file_name).write_bytes(content)
        image["src"] = file_name
    return local_files
