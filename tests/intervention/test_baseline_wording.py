from dataclasses import replace

from whywins.intervention.baselines import OTHER, Baseline


def test_winning_every_instance_at_level_quality_is_called_beating():
    level = replace(Baseline.itself("full", 200), role=OTHER)
    faster = replace(level, beaten=True, wins=200, ties=0, effort_ratio=0.73)
    assert faster.clause() == "beats full by 200 wins to 0 (not on mean quality) at 73% of its effort"
    assert "beats" not in level.clause()
