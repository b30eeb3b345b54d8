"""Reading users' files: text in any encoding, folders, and zip archives within a size limit."""

import io
import lzma
import zipfile
import zlib
from pathlib import Path, PurePath

from charset_normalizer import from_bytes

from whywins.base.errors import InputError
from whywins.base.files import FilePath

_NOT_DATA = ("readme", "license", "licence", "thumbs.db", "desktop.ini")
_HIDDEN = (".", "__MACOSX", "__pycache__", "~$")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
MAX_UNPACKED_BYTES = 2 * 1024**3
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, OSError, EOFError, RuntimeError, ValueError)


def read_bytes(path: FilePath) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise InputError(f"cannot read it ({error.strerror}). Check the path.") from None


def decode(data: bytes) -> str:
    # The sample is too short to judge by its looks, so any valid UTF-8 is read as that.
    match = from_bytes(data, steps=1, chunk_size=1, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if match is None or "\0" in str(match):
        raise InputError("this is not a text file. If it is a tar or gzip archive, unpack it first.")
    return str(match)


def data_files(root: Path) -> list[Path]:
    """The file itself, or those below a folder."""
    if not root.is_dir():
        return [root]
    return sorted(file for file in root.rglob("*") if file.is_file() and is_data(file.relative_to(root)))


def is_data(path: PurePath) -> bool:
    hidden = any(part.startswith(_HIDDEN) for part in path.parts)
    return not hidden and not path.name.lower().startswith(_NOT_DATA)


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
