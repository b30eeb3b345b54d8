import time
from pathlib import Path

import numba
import numpy as np
import pytest

from whywins.base.files import cache_folder
from whywins.base.kernel import inlined, kernel, source_digest, working_seconds
from whywins.base.parallel import pace_clock


def test_an_edited_helper_changes_its_callers_cache_folder(tmp_path):
    digests = set()
    for version in ("a", "b"):
        package = tmp_path / version / "whywins"
        package.mkdir(parents=True)
        (package / "caller.py").write_text("from whywins.helper import step\n")
        (package / "helper.py").write_text(f"step = {version!r}\n")
        digests.add(source_digest("whywins.caller", package.parent))
    assert len(digests) == 2


def test_numba_still_compiles_helpers_without_its_runtime():
    assert inlined(lambda values: values[0])(np.ones(1)) == 1
    with pytest.raises(Exception, match="NRT"):
        inlined(lambda size: np.ones(size))(1)


def test_numba_still_takes_its_cache_folder_from_the_setting():
    users_folder = numba.config.CACHE_DIR
    compiled = kernel(source_digest.__wrapped__)
    assert Path(compiled.stats.cache_path).is_relative_to(cache_folder("kernels"))
    assert users_folder == numba.config.CACHE_DIR


def test_numba_still_tells_when_it_compiles():
    uncharged = time.thread_time() - working_seconds()
    left_out_of_the_pace = time.monotonic() - pace_clock()
    numba.njit(lambda value: value + 1)(1)
    assert time.thread_time() - working_seconds() > uncharged + 1e-4
    assert time.monotonic() - pace_clock() > left_out_of_the_pace + 1e-4
