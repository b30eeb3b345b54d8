"""Solvers that ask for a setting in odd ways. Workers import this file, so it stays clear of heavy libraries."""


def silent(instance, seed, report, rule="plain"):
    return -instance["weight"] * (rule == "keen")


def heedless(instance, seed, report, rule="plain"):
    for step in range(20):
        report.setting("rule", step=step)
    return silent(instance, seed, report, rule)


silent.parameters = heedless.parameters = {"rule": ["plain", "keen"]}


def brittle(instance, seed, report, rule="plain"):
    gains = {rule: instance["weight"] * (rule == "keen")}
    return -sum(gains[report.setting("rule", step=step)] for step in range(20))


def aside(instance, seed, report, rule="plain", idle=1):
    report.setting("idle", weight=instance["weight"])
    return silent(instance, seed, report, rule)


def gapped(instance, seed, report, rule="plain"):
    rooms = [None if (step + instance["salt"]) % 4 == 0 else step for step in range(20)]
    return -sum(report.setting("rule", room=room) == "keen" and room is None for room in rooms) * instance["weight"]


gapped.deterministic = True


def stairs(instance, seed, report, pace=1):
    """Each pace is best on a third of the steps, and no pace is best on them all."""
    return instance["weight"] * sum(abs(report.setting("pace", step=step) - step // 10) for step in range(30))


stairs.parameters = {"pace": [0, 1, 2]}
stairs.deterministic = True
