import numpy as np
from sklearn.gaussian_process.kernels import RBF

from whywins.intervention.tuning.surrogate import MainEffects, SettingsProcess, Surrogate
from whywins.results.statistics import Estimate


def test_main_effects_are_the_mean_of_one_kernel_for_each_coordinate():
    points, others = np.random.default_rng(0).random((2, 7, 3))
    expected = np.mean([RBF(0.5)(points[:, [axis]], others[:, [axis]]) for axis in range(3)], axis=0)
    np.testing.assert_allclose(MainEffects()(points, others), expected)
    np.testing.assert_allclose(MainEffects().diag(points), np.diag(MainEffects()(points)))


def test_changes_tried_alone_predict_their_combination():
    alone = np.vstack([np.zeros(6), np.eye(6)])
    gains = np.array([1.0, 2.0, 3.0, -1.0, 0.5, 1.5])
    pairs = np.array([alone[first] + alone[second] for first in range(1, 7) for second in range(1, first)])
    points = np.vstack([alone, pairs])
    surface = SettingsProcess(6)
    surface.fit(points, points @ gains, np.full(len(points), 0.01))
    (predicted,), _ = surface.predict(np.ones((1, 6)))
    assert abs(predicted - gains.sum()) < 0.5


def test_one_lucky_screening_does_not_move_the_predicted_best():
    rng = np.random.default_rng(1)
    places = np.linspace(0, 1, 41)
    gains = [Estimate(1 - 4 * (place - 0.3) ** 2 + rng.normal(0, 0.03), 0.03) for place in places]
    gains[30] = Estimate(2.0, 0.8)
    surrogate = Surrogate(1)
    surrogate.fit(places[:, None], gains, [Estimate(1.0, 0.01)] * len(gains))
    predicted = surrogate.gains(surrogate.quality.predict(places[:, None])[0])
    assert abs(places[predicted.argmax()] - 0.3) <= 0.05
    assert abs(predicted.max() - 1) < 0.05
