import pytest


@pytest.fixture(autouse=True)
def as_users_have_them(with_whole_forests):
    """These are the tests of accuracy and calibration."""
