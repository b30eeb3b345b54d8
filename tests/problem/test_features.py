import math

import whywins


class Paths(whywins.Problem):
    def evaluate(self, instance, answer):
        return answer

    def features(self, instance):
        return {"diameter": instance["size"] or math.inf}


def direct(instance, seed):
    return 1 if instance["size"] <= 50 else 3


def detour(instance, seed):
    return 2


def test_an_infinite_feature_is_predicted_as_it_was_learned():
    sizes = [*range(1, 101), *[0] * 20]
    instances = [{"size": size, "number": number} for number, size in enumerate(sizes)]
    model = whywins.explain(direct, detour, on=instances, problem=Paths, runs=1, experiments=False, subsamples=1)
    predictions = whywins.predict(model, [{"size": 0, "number": 999}, {"size": 90, "number": 999}], problem=Paths)
    assert predictions.winners == [model.a, model.b]
