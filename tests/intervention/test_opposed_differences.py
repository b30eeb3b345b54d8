import whywins


class Flat(whywins.Problem):
    knobs = {"size": (1.0, 2.0)}

    def generate(self, rng, size):
        return {"size": size}

    def evaluate(self, instance, answer):
        return answer


def solve(instance, seed, helps=False, hurts=False):
    return instance["size"] * (10 - 4 * helps + hurts * (1 + 2 * helps))


def test_a_difference_that_works_against_the_lead_is_no_stand_in():
    whywins.generate("flat", problem=Flat(), count=20, jobs=1)
    name = f"{__file__}:solve"
    ablation = whywins.ablate(f"{name}:helps=on,hurts=on", name, on="flat", runs=1, jobs=1)
    assert round(ablation.differences[0].share, 6) == 3
    assert not ablation.overall.stand_in
    assert (ablation.differences[1].setting, ablation.differences[1].interval[1] < 0) == ("hurts=on", True)
