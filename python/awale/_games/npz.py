"""Uncompressed `.npz` files: written the same way every time, and read without trusting them."""

import math
import os
import re
import struct
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import DTypeLike, NDArray

from awale import _core
from awale._common.errors import CorruptDataError

# Ctrl-C is heard between pieces, and no second copy of a large array is made.
_PIECE_BYTES = 1 << 22
# numpy's own reader evaluates this text, and allocates whatever it claims.
_NPY_HEADER = re.compile(
    rb"\{'descr': '(?P<dtype>[<|][biuf][1248])', 'fortran_order': False, "
    rb"'shape': \((?P<shape>(?:\d{1,19},? ?){0,8})\), \} *\n"
)
_NPY_MAGIC = b"\x93NUMPY\x01\x00"


def write_arrays(file: BinaryIO, arrays: Mapping[str, NDArray[Any]]) -> None:
    """`numpy.savez`, but with bytes that depend on the arrays alone."""
    with zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            member = zipfile.ZipInfo(f"{name}.npy")
            member.create_system, member.external_attr = 3, 0o644 << 16
            header = {"descr": array.dtype.str, "fortran_order": False, "shape": array.shape}
            with archive.open(member, "w", force_zip64=True) as stream:
                np.lib.format.write_array_header_1_0(stream, header)
                for piece in _pieces(np.ascontiguousarray(array)):
                    stream.write(piece)


class ArrayReader:
    """The arrays of an open file. Any fault in it is a `CorruptDataError`.

    Given the file's bytes as `verified`, it skips the archive's checksums, and gives views of
    those bytes, which may be unaligned.
    """

    def __init__(self, file: BinaryIO, verified: bytes | None = None) -> None:
        self._verified = verified
        self._size = file.seek(0, os.SEEK_END)
        with _zip_faults():
            self._archive = zipfile.ZipFile(file)
        self.names = [name.removesuffix(".npy") for name in self._archive.namelist()]

    def read(self, name: str, dtype: DTypeLike | None, *shape: int | None) -> NDArray[Any]:
        """The array, which must have this dtype and shape. `None` stands for any length, and as
        the dtype for any array."""
        if f"{name}.npy" not in self._archive.namelist():
            raise CorruptDataError(f"it has no array {name}")
        member, takes_any = self._archive.getinfo(f"{name}.npy"), dtype is None
        if member.compress_type != zipfile.ZIP_STORED:
            raise CorruptDataError(f"{name} is compressed, and shards never are")
        if member.file_size > self._size or not 0 <= member.header_offset < self._size:
            raise CorruptDataError(f"{name} does not fit in the file")
        with _zip_faults(), self._archive.open(member) as stream:
            lead = stream.read(len(_NPY_MAGIC) + 2)
            text = stream.read(int.from_bytes(lead[-2:], "little"))
            header = _NPY_HEADER.fullmatch(text) if lead.startswith(_NPY_MAGIC) else None
            if header is None:
                raise CorruptDataError(f"{name} is not a plain array")
            dtype = np.dtype(header["dtype"].decode() if dtype is None else dtype)
            if header["dtype"].decode() != dtype.str:
                raise CorruptDataError(f"{name} is not a plain array of {dtype}")
            found = tuple(map(int, re.findall(rb"\d+", header["shape"])))
            shape = found if takes_any else shape
            size = math.prod(found) * dtype.itemsize
            if len(found) != len(shape) or any(
                wanted not in (None, length) for wanted, length in zip(shape, found, strict=True)
            ):
                raise CorruptDataError(f"{name} cannot have the shape {found}")
            if len(lead) + len(text) + size != member.file_size:
                raise CorruptDataError(f"{name} is not as long as its shape says")
            if self._verified is not None:
                # A member's data follows 30 bytes of header, its name and an extra field.
                lengths = struct.unpack_from("<HH", self._verified, member.header_offset + 26)
                start = member.header_offset + 30 + sum(lengths) + len(lead) + len(text)
                return np.ndarray(found, dtype, self._verified, start)
            _core.check_memory(f"the array {name}", size, "store the games in smaller files")
            array = np.empty(found, dtype)
            for piece in _pieces(array):
                piece[:] = stream.read(len(piece))
            return array


def _pieces(array: NDArray[Any]) -> Iterator[memoryview]:
    flat = array.reshape(-1).view(np.uint8).data
    return (flat[at : at + _PIECE_BYTES] for at in range(0, len(flat), _PIECE_BYTES))


@contextmanager
def _zip_faults() -> Iterator[None]:
    try:
        yield
    except CorruptDataError:
        raise
    # `zipfile` reports encryption and unknown features as `RuntimeError`.
    except (
        zipfile.BadZipFile,
        EOFError,
        OverflowError,
        RuntimeError,
        TypeError,
        ValueError,
        struct.error,
    ) as error:
        raise CorruptDataError(f"it is damaged, or not an .npz file ({error})") from None
