"""Instances from files, folders and zips. The content tells the format; the extension does not."""

from collections.abc import Callable, Sequence
from pathlib import Path, PurePosixPath

from whywins.base.errors import InputError, located
from whywins.base.files import FilePath
from whywins.base.reading import data_files, decode, is_archive, is_data, open_zip, read_bytes, read_member
from whywins.binpacking.formats.json_items import is_json, read_json
from whywins.binpacking.formats.lists import read_lists
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.instance import Instance
from whywins.problem.instance import ProblemInstance

_BINARY_TABLES = (b"PK", b"PAR1", b"\xd0\xcf\x11\xe0")  # how .xlsx, Parquet and .xls files start
_TAR_MARK = slice(257, 262)
_DOS_END_OF_FILE = "\x1a"


def read_path(path: FilePath, options: ReadOptions, skip: Callable[[Path], bool] = lambda _: False) -> list[Instance]:
    root = Path(path)
    files = [file for file in data_files(root) if file == root or not skip(file)]
    instances: list[Instance] = []
    for file in files:
        with located(file):
            data = read_bytes(file)
            if is_archive(data):
                instances += _read_zip(data, file.stem, options)
            else:
                instances += _read_file(data, file.stem, file.resolve().parent.name, options)
    if not instances:
        raise InputError(f"{root}: it holds no instance files. Check the path.")
    return instances


def _read_zip(data: bytes, stem: str, options: ReadOptions) -> list[Instance]:
    archive = open_zip(data)
    instances = []
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        inner = PurePosixPath(member.filename)
        if not member.filename or member.is_dir() or not is_data(inner):
            continue
        with located(member.filename):
            content = read_member(archive, member)
            if is_archive(content):
                raise InputError("this is a zip inside a zip. Unpack the outer one first.")
            instances += _read_file(content, inner.stem, inner.parent.name or stem, options)
    return instances


def _read_file(data: bytes, stem: str, folder: str, options: ReadOptions) -> list[Instance]:
    instances = [instance.shelved() for instance in _parse(data, options)]
    name_after_file(instances, stem, folder)
    return instances


def name_after_file(instances: Sequence[ProblemInstance], stem: str, folder: str) -> None:
    """A file of several instances is their family. Otherwise its folder is. A name in the file is kept."""
    are_several = len(instances) > 1
    for number, instance in enumerate(instances, 1):
        instance.family = stem if are_several else folder
        instance.name = instance.name or (f"{stem}-{number}" if are_several else stem)


def _parse(data: bytes, options: ReadOptions) -> list[Instance]:
    if data[_TAR_MARK] == b"ustar":
        raise InputError("this is a tar archive, whatever its name says. Unpack it first.")
    if not data.startswith(_BINARY_TABLES):
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n").rstrip(_DOS_END_OF_FILE)
        if not text.strip():
            raise InputError("the file is empty. Remove it, or add the weights.")
        if is_json(text):
            return read_json(text, options)
        if (instances := read_lists(text, options)) is not None:
            return instances
    # Loaded late: plain files, the usual case, need no table library.
    from whywins.binpacking.formats.tables import read_item_table
    from whywins.tabular.sheet_files import SheetOptions, read_sheet

    return [read_item_table(read_sheet(data, SheetOptions(options["decimal"])), options)]
