"""Allowing saved files to run a piece of code."""

from whywins.base.errors import listing
from whywins.base.findings import Receipt
from whywins.problem.settings import split_settings
from whywins.user_code.finding import locate_code
from whywins.user_code.trust import remember


def trust(name: str) -> Receipt:
    """Allow saved models and stores to run this code, as it now stands and where it now is. It is not run.

    Parameters
    ----------
    name
        `module:name`, `file.py:name`, a TOML file or a command, as the refusal gave it.

    Returns
    -------
    A receipt with `trusted` and its `files`.

    Examples
    --------
    >>> whywins.trust("whywins.examples.online:pack").trusted
    'whywins.examples.online:pack'
    """
    found = locate_code(split_settings(name)[0])
    remember(found.name, found.location)
    files = [str(file) for file in found.location.code_files]
    line = f"Saved models and stores may now run {name}, while these stay as they are: {listing(files, 5)}."
    return Receipt([line], {"trusted": name, "files": files})
