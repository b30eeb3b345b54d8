"""What a user may say about instance files. The command's help reads this, so it loads no numpy."""

from functools import partial
from typing import Annotated, TypedDict

from whywins.base.options import DECIMAL_HELP, Option

_reading = partial(Option, panel="Reading bin packing files")


class ReadOptions(TypedDict, total=False):
    """How to read bin packing files."""

    capacity: Annotated[float | str | None, _reading("The bin capacity, for files that give none.", typed=str | None)]
    weight_column: Annotated[str | None, _reading("The table column of weights.")]
    quantity_column: Annotated[str | None, _reading("The table column of quantities.")]
    label_column: Annotated[str | None, _reading("The table column of item labels.")]
    decimal: Annotated[str | None, _reading(DECIMAL_HELP)]
    bare: Annotated[bool, _reading("Every number is a weight; there is no header.", False, flags=("--bare",))]
