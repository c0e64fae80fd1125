"""The dense image: layout, writer, reader, interpreter and memory files."""

from .image import RomImage
from .layout import Layout, image_layout

__all__ = ["Layout", "RomImage", "image_layout"]
