"""Allowing saved files to run a piece of code."""

from whywins.problem.settings import split_settings
from whywins.results.receipts import Trusted
from whywins.user_code.finding import locate_code
from whywins.user_code.trust import remember


def trust(name: str) -> Trusted:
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
    return Trusted(trusted=name, files=[str(file) for file in found.location.code_files])
