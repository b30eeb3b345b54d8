import json
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra.numpy import array_shapes, arrays, floating_dtypes, integer_dtypes

from whywins.base.documents import Tagged, plain, saved_form, structured


class Shape(Tagged):
    pass


@dataclass
class Disc(Shape):
    kind = "disc"
    radius: float


@dataclass
class Cloud(Shape):
    kind = "cloud"
    points: np.ndarray


@dataclass
class Scene:
    main: Shape
    other: Shape | None = None


def reopened(scene):
    return structured(json.loads(json.dumps(saved_form(scene), allow_nan=False)), Scene)


@given(arrays(floating_dtypes() | integer_dtypes(), array_shapes(min_side=0)))
def test_an_array_opens_with_its_values_shape_and_type(points):
    np.testing.assert_array_equal(reopened(Scene(Cloud(points))).main.points, points, strict=True)


def test_each_of_a_family_opens_as_its_own_class():
    assert reopened(Scene(Disc(1.0), Disc(2.0))) == Scene(Disc(1.0), Disc(2.0))
    with pytest.raises(KeyError):
        structured({"main": {"kind": "square"}}, Scene)


def test_plain_values_hold_arrays_as_lists_and_no_infinity():
    assert plain(Cloud(np.array([1.0, np.inf]))) == {"kind": "cloud", "points": [1.0, None]}
