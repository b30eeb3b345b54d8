import pytest
from simulated import Simulated, instances

import whywins
from whywins.base.parallel import Stopwatch
from whywins.experiment.pace import FailureWatch, Pace, duration_text
from whywins.experiment.tasks import Task
from whywins.problem.run import Run


class Clock:
    now = 0.0

    def __call__(self):
        return self.now


def spend(pace, clock, runs, seconds):
    """The time left after each run."""
    left = []
    with pace.batch(runs, longest=60.0) as advance:
        for _ in range(runs):
            clock.now += seconds
            advance(1)
            left.append(pace.seconds_left)
    return left


def test_the_cost_comes_first_and_the_time_left_is_for_the_whole_command(caplog):
    clock = Clock()
    pace = Pace(clock)
    pace.expect(400)
    assert spend(pace, clock, 800, 3.0)[4] == 1195 * 3
    assert "1,200" in caplog.messages[0] and duration_text(1200 * 60) in caplog.messages[0]
    assert any(duration_text(1195 * 3) in message for message in caplog.messages[1:4])
    lines = len(caplog.messages)
    for _ in range(39):
        left = spend(pace, clock, 10, 3.0)
    assert left[-1] == 30
    assert 0 < len(caplog.messages) - lines < 10


def test_compiling_is_left_out_of_the_forecast():
    clock = Clock()
    stopwatch = Stopwatch(clock)
    pace = Pace(stopwatch)
    pace.expect(100)
    spend(pace, clock, 2, 1.0)
    with pace.batch(10) as advance:
        for step in (stopwatch.hold, stopwatch.hold, stopwatch.release):  # two threads, which overlap
            step()
            clock.now += 20
            advance(0)
        stopwatch.release()
        clock.now += 10
        advance(10)
    assert pace.seconds_left == 90


def test_short_work_says_nothing(caplog):
    clock = Clock()
    spend(Pace(clock), clock, 100, 0.03)
    assert not caplog.messages


def watched(runs, planned=200):
    watch = FailureWatch([Task(Simulated("a", None), None, range(planned))], {"a"})
    for run in runs:
        watch.note("a", run)
    watch.check()


def test_only_slow_failures_without_one_success_stop_a_batch():
    timeout = Run(0, seconds=1.0, failure="late")
    with pytest.raises(whywins.InputError):
        watched([timeout] * 20)
    watched([timeout] * 19)
    watched([timeout] * 20, planned=21)
    watched([Run(0, value=1.0), *[timeout] * 50])
    watched([Run(0, seconds=0.001, failure="wrong")] * 50)


def test_a_stopped_command_keeps_its_runs_and_carries_on_when_repeated(monkeypatch):
    def one_at_a_time(tasks, jobs, sink, in_turns):
        for place, task in enumerate(tasks):
            sink([(place, run) for run in task.runs()])

    monkeypatch.setattr("whywins.experiment.lab.on_threads", one_at_a_time)
    late = Simulated("late", lambda size, seed: {"seconds": 100.0})
    with pytest.raises(whywins.InputError):
        whywins.compare(late, "ffd", on=instances(50))
    assert len(late.log) == 20
    receipt = whywins.run(late, on=instances(50))
    assert (receipt.executed, receipt.reused) == (30, 20)
