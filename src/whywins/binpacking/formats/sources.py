"""Instances from files, folders and zips. The content tells the format; the extension does not."""

from collections.abc import Callable, Iterator
from pathlib import Path, PurePath, PurePosixPath

from whywins.base.archive import is_workbook, open_zip, read_member
from whywins.base.errors import InputError, located
from whywins.base.files import FilePath, data_files, decode, is_data, read_bytes
from whywins.binpacking.formats.json_items import read_json
from whywins.binpacking.formats.lists import read_lists
from whywins.binpacking.formats.options import ReadOptions
from whywins.binpacking.instance import Instance


def read_path(path: FilePath, options: ReadOptions, skip: Callable[[Path], bool] = lambda _: False) -> list[Instance]:
    """A file of several instances is their family. Otherwise the folder or the zip is."""
    root = Path(path)
    files = [file for file in data_files(root) if file == root or not skip(file)]
    instances: list[Instance] = []
    for file in files:
        with located(file):
            instances += _read(read_bytes(file), file, file.resolve().parent.name, options, unzip=True)
    if not instances:
        raise InputError(f"{root}: it holds no instance files. Check the path.")
    return instances


def _read(data: bytes, path: PurePath, family: str, options: ReadOptions, unzip: bool) -> Iterator[Instance]:
    if data.startswith(b"PK") and not is_workbook(data):
        if not unzip:
            raise InputError("this is a zip inside a zip. Unpack the outer one first.")
        archive = open_zip(data)
        for member in sorted(archive.infolist(), key=lambda member: member.filename):
            inner = PurePosixPath(member.filename)
            if member.filename and not member.is_dir() and is_data(inner):
                with located(member.filename):
                    yield from _read(
                        read_member(archive, member), inner, inner.parent.name or path.stem, options, False
                    )
        return
    instances = _parse(data, options)
    for number, instance in enumerate(instances, 1):
        instance.family = path.stem if len(instances) > 1 else family
        instance.name = instance.name or (f"{path.stem}-{number}" if len(instances) > 1 else path.stem)
        yield instance


def _parse(data: bytes, options: ReadOptions) -> list[Instance]:
    if data[257:262] == b"ustar":
        raise InputError("this is a tar archive, whatever its name says. Unpack it first.")
    if not data.startswith((b"PK", b"PAR1", b"\xd0\xcf\x11\xe0")):
        text = decode(data).replace("\r\n", "\n").replace("\r", "\n").rstrip("\x1a")
        if not text.strip():
            raise InputError("the file is empty. Remove it, or add the weights.")
        if text.lstrip().startswith(("{", "[")):
            return read_json(text, options)
        if (instances := read_lists(text, options)) is not None:
            return instances
    # Loaded late: plain files, the usual case, need no table library.
    from whywins.binpacking.formats.tables import read_item_table
    from whywins.tabular.sheet_files import SheetOptions, read_sheet

    return [read_item_table(read_sheet(data, SheetOptions(options.decimal)), options)]
