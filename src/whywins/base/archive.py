"""Zip archives, read in memory and within a size limit."""

import io
import lzma
import zipfile
import zlib

from whywins.base.errors import InputError

MAX_UNPACKED_BYTES = 2 * 1024**3
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError)


def open_zip(data: bytes) -> zipfile.ZipFile:
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except _DAMAGE as error:
        raise InputError(f"the zip archive is damaged ({error}). Fetch or pack it again.") from None
    if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED_BYTES:
        raise InputError("the archive unpacks to more than 2 GB, which is the limit. Split it.")
    return archive


def read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    try:
        with archive.open(member) as packed:
            return packed.read(member.file_size)
    except _DAMAGE as error:
        raise InputError(f"it cannot be unpacked ({error}). Pack it again, with no password.") from None


def is_workbook(data: bytes) -> bool:
    return data.startswith(b"PK") and "xl/workbook.xml" in open_zip(data).namelist()


def is_archive(data: bytes) -> bool:
    """A zip of files. A workbook is a zip too, but of one table's parts."""
    return data.startswith(b"PK") and not is_workbook(data)
