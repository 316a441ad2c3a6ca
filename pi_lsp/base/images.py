"""Reads an image's type and size from the start of its data."""

import binascii
import struct
from typing import NamedTuple

_HEADER_CHARS = 1 << 20  # a photo's metadata can put its size far from the start
_JPEG_FRAMES = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}


class ImageHeader(NamedTuple):
    """What an image's data says about itself."""

    media_type: str
    width: int
    height: int


def image_header(base64: str) -> ImageHeader | None:
    """Return None unless it is a PNG, JPEG, GIF or WebP image, which are the types that providers take."""
    try:
        data = binascii.a2b_base64(base64[:_HEADER_CHARS])
        if data.startswith(b"\x89PNG"):
            return ImageHeader("image/png", *struct.unpack_from(">II", data, 16)) if data[12:16] == b"IHDR" else None
        if data.startswith(b"\xff\xd8\xff"):
            return ImageHeader("image/jpeg", *_jpeg_size(data))
        if data.startswith(b"GIF8"):
            return ImageHeader("image/gif", *struct.unpack_from("<HH", data, 6))
        if data.startswith(b"RIFF") and data[8:12] == b"WEBP":
            return ImageHeader("image/webp", *_webp_size(data))
    except (ValueError, struct.error):
        pass
    return None


def _jpeg_size(data: bytes) -> tuple[int, int]:
    offset = 2
    while True:
        marker, length = struct.unpack_from(">xBH", data, offset)
        if marker in _JPEG_FRAMES:
            height, width = struct.unpack_from(">HH", data, offset + 5)
            return width, height
        offset += 1 if marker == 0xFF else 2 + length  # 0xFF is padding


def _webp_size(data: bytes) -> tuple[int, int]:
    if data[12:16] == b"VP8X":
        return int.from_bytes(data[24:27], "little") + 1, int.from_bytes(data[27:30], "little") + 1
    if data[12:16] == b"VP8L":
        (bits,) = struct.unpack_from("<I", data, 21)
        return (bits & 0x3FFF) + 1, (bits >> 14 & 0x3FFF) + 1
    width, height = struct.unpack_from("<HH", data, 26)
    return width & 0x3FFF, height & 0x3FFF
