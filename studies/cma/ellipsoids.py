"""Ellipsoids with four knobs, and CMA-ES as a solver for them."""

import math

import numpy as np
from modcma import c_maes
from scipy.linalg import expm

import whywins

TARGET = 1e-8  # an error this small counts as solved, as in BBOB
EVALUATIONS_PER_DIMENSION = 1000  # enough for the full matrix to solve every ellipsoid
_START_DISTANCE = 4.0  # the most that the start lies from the optimum, on each axis
_FIRST_STEP = 2.0
_MATRICES = {
    "full": c_maes.options.MatrixAdaptationType.COVARIANCE,
    "diagonal": c_maes.options.MatrixAdaptationType.SEPARABLE,
}


class Ellipsoids(whywins.Problem):
    objective = "log error"
    knobs = {
        "rotation": (0.01, 90.0, "log"),
        "conditioning": (1.0, 1e6, "log"),
        "dimension": (4, 12),
        "shift": (0.0, 100.0),
    }
    meanings = {
        "rotation": "the largest angle by which the ellipsoid is turned, in degrees",
        "conditioning": "the ratio of the largest curvature to the smallest",
        "dimension": "the number of variables",
        "shift": "how far the optimum and the start are moved along every axis",
    }

    def generate(self, rng, rotation, conditioning, dimension, shift):
        noise = rng.normal(size=(dimension, dimension))
        skew = noise - noise.T
        turn = expm(math.radians(rotation) * skew / np.linalg.norm(skew, 2))
        scales = np.sqrt(np.geomspace(1, conditioning, dimension))
        optimum = np.full(dimension, shift)
        start = optimum + rng.uniform(-_START_DISTANCE, _START_DISTANCE, dimension)
        return {"axes": scales[:, None] * turn, "optimum": optimum, "start": start}

    def evaluate(self, instance, point):
        return log_error(error(instance, np.asarray(point)))

    def bound(self, instance):
        return log_error(TARGET)


def error(instance, point):
    offset = instance["axes"].dot(point - instance["optimum"])
    return offset.dot(offset)


def log_error(value):
    return math.log10(max(value, TARGET))


def search(start, seed, matrix="full", active=False, elitist=False, mirrored=False, population=1.0):
    """A fresh CMA-ES. `population` is a multiple of the usual size."""
    modules = c_maes.parameters.Modules()
    modules.matrix_adaptation = _MATRICES[matrix]
    modules.active = active
    modules.elitist = elitist
    modules.mirrored = c_maes.options.Mirror.MIRRORED if mirrored else c_maes.options.Mirror.NONE
    dimension = len(start)
    usual_size = 4 + int(3 * math.log(dimension))
    c_maes.utils.set_seed(seed % 2**31)
    settings = c_maes.Settings(
        dimension,
        modules,
        target=TARGET,
        budget=EVALUATIONS_PER_DIMENSION * dimension,
        sigma0=_FIRST_STEP,
        lambda0=round(population * usual_size),
        x0=start,
    )
    return c_maes.ModularCMAES(settings)


def cma(instance, seed, report, matrix="full", active=False, elitist=False, mirrored=False, population=1.0):
    """CMA-ES without restarts, until the target is reached or the evaluations are spent."""
    strategy = search(
        instance["start"], seed, matrix=matrix, active=active, elitist=elitist, mirrored=mirrored, population=population
    )
    stats = strategy.p.stats
    while not strategy.break_conditions():
        strategy.step(lambda point: error(instance, point))
        report.evaluations = stats.evaluations
        report.indicators["log_step"] = math.log10(strategy.p.mutation.sigma)
        report(log_error(stats.current_best.y))
    return stats.global_best.x.tolist()


cma.parameters = {
    "matrix": list(_MATRICES),
    "active": [False, True],
    "elitist": [False, True],
    "mirrored": [False, True],
    "population": (0.5, 2.0, "log"),
}
