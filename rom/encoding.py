"""Tables as the bytes of an image, and back. Every word and byte is written lowest bit first."""

import struct
from binascii import crc_hqx
from collections.abc import Iterator
from itertools import accumulate

import numpy as np
from numpy.typing import NDArray

from ..model.errors import InputError
from ..model.gf2 import Bits
from ..model.progress import progress
from .layout import HEADER_BITS, Layout
from .tables import Tables, word_bits

FORMAT = 1
_SIGNATURE = 0xD7  # The first byte; the second is the format's version.
_FIELDS = struct.Struct("<BB6H")  # All of the header but the checksum, which follows.
_HEADER_BYTES = HEADER_BITS // 8
_NO_QUERIES, _ALL_ANSWERED, _FIRST_MARK = range(3)
_CHUNK_WORDS = 1 << 20


def encode(tables: Tables) -> bytes:
    layout = tables.layout
    queries = _ALL_ANSWERED if layout.has_queries else _NO_QUERIES
    if tables.mark is not None:
        queries = _FIRST_MARK + tables.mark
    fields = _FIELDS.pack(_SIGNATURE, FORMAT, *layout[:5], queries)
    pieces, left_over = [], np.zeros(0, np.uint8)
    for chunk in _body_bits(tables):
        bits = np.concatenate([left_over, chunk.ravel()])
        whole, left_over = np.split(bits, [len(bits) & ~7])
        pieces.append(np.packbits(whole, bitorder="little").tobytes())
    body = b"".join([*pieces, np.packbits(left_over, bitorder="little").tobytes()])
    return fields + _checksum(fields, body) + body


def _body_bits(tables: Tables) -> Iterator[Bits]:
    width, update = tables.layout.state_bits, tables.update.ravel()
    yield word_bits(np.array([tables.initial]), width)
    for start in progress(range(0, len(update), _CHUNK_WORDS), "packing"):
        yield word_bits(update[start : start + _CHUNK_WORDS], width)
    yield tables.readout
    yield tables.probe


def _checksum(fields: bytes, body: bytes) -> bytes:
    return crc_hqx(body, crc_hqx(fields, 0xFFFF)).to_bytes(2, "little")


def decode(content: bytes) -> Tables:
    """The tables of an image that passes every check."""
    layout, mark = _read_header(content)
    octets = np.frombuffer(content, np.uint8)
    initial_at, update_at, readout_at, probe_at, end = accumulate(layout.parts.values())
    if _bits(octets, end, 8 * len(content)).any():
        raise _damaged("padding: the bits after the last table are not 0")
    update = _words(octets, update_at, 2 * layout.length * layout.states, layout.state_bits)
    tables = Tables(
        layout,
        int(_words(octets, initial_at, 1, layout.state_bits)[0]),
        update.reshape(layout.length, layout.states, 2),
        _bits(octets, readout_at, probe_at).reshape(layout.readout_shape),
        _bits(octets, probe_at, end).reshape(layout.probe_shape),
        mark,
    )
    _check_tables(tables)
    return tables


def _damaged(cause: str) -> InputError:
    return InputError(f"{cause}; copy the image again as binary, or remake it with `tallygate rom`")


def _read_header(content: bytes) -> tuple[Layout, int | None]:
    if content[:1] != bytes([_SIGNATURE]):
        raise InputError("signature: this is no ROM image; give a file that `tallygate rom` wrote")
    if len(content) < _HEADER_BYTES:
        raise _damaged(f"header: the file ends after {len(content)} of its {_HEADER_BYTES} bytes")
    _, version, length, states, context_bits, ports, diagnoses, queries = _FIELDS.unpack_from(
        content
    )
    if version != FORMAT:
        raise InputError(
            f"format: version {version} is not known; this release reads format {FORMAT}, "
            "and a later format needs a later tallygate"
        )
    layout = Layout(length, states, context_bits, ports, diagnoses, queries != _NO_QUERIES)
    counts = {"length": length, "states": states, "ports": ports, "outputs": queries + diagnoses}
    for field, count in counts.items():
        if not count:
            raise _damaged(f"header: {field} is 0")
    if reason := layout.excess():
        raise _damaged(f"header: {reason}")
    if len(content) != layout.bytes:
        raise _damaged(f"size: the file has {len(content):,} bytes, its header {layout.bytes:,}")
    stored = content[_FIELDS.size : _HEADER_BYTES]
    if stored != _checksum(content[: _FIELDS.size], content[_HEADER_BYTES:]):
        raise _damaged("checksum: it does not match the content")
    mark = queries - _FIRST_MARK if queries >= _FIRST_MARK else None
    if mark is not None and mark >> states * ports:
        raise _damaged(f"header: the mark {mark} is wider than a row of responses")
    return layout, mark


def _check_tables(tables: Tables) -> None:
    layout = tables.layout
    if tables.initial >= layout.states:
        raise _damaged(f"initial state: {tables.initial} is past the {layout.states} states")
    for time in np.flatnonzero(tables.update.max(axis=(1, 2)) >= layout.states)[:1]:
        raise _damaged(f"update table: time {time} leads past the {layout.states} states")
    diagnoses = tables.readout[:, :, layout.response_bits :]
    for row in np.flatnonzero((diagnoses != diagnoses[0]).any(axis=(1, 2)))[:1]:
        raise _damaged(f"readout table: the diagnoses of row {row} differ from those of row 0")
    ports = tables.probe[:, : layout.port_bits] @ (1 << np.arange(layout.port_bits))
    for time in np.flatnonzero(ports >= layout.ports)[:1]:
        raise _damaged(f"probe table: time {time} reads past the {layout.ports} ports")


def _bits(octets: Bits, start: int, stop: int) -> Bits:
    bits = np.unpackbits(octets[start // 8 : -(-stop // 8)], bitorder="little")
    return bits[start % 8 :][: stop - start]


def _words(octets: Bits, start: int, count: int, width: int) -> NDArray[np.uint16]:
    words = np.zeros(count, np.uint16)
    for first in progress(range(0, count, _CHUNK_WORDS), "unpacking"):
        chunk = words[first : first + _CHUNK_WORDS]
        at = start + first * width
        bits = _bits(octets, at, at + len(chunk) * width).reshape(len(chunk), width)
        chunk[:] = np.einsum("ij,j->i", bits, 1 << np.arange(width, dtype=np.uint16))
    return words
