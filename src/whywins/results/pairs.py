"""The counts and tests of two algorithms, and the sentences that they support."""

from dataclasses import dataclass, field

from whywins.base.findings import counted
from whywins.results import statistics
from whywins.results.effort import EqualEffort
from whywins.results.statistics import ALPHA, Interval

_SEPARATE_LEVEL = ALPHA / 2  # quality and time are tested beside the wins, so each has half the level
_NOTABLE_SHARE = 0.05  # of the instances
_LEAST_P_SHOWN = 1e-300  # below it, doubles run out


@dataclass(frozen=True)
class Pair:
    """Counts are a's. P-values and intervals allow for groups, and for the other rows of the same table."""

    a: str
    b: str
    group: str | None
    wins: int
    ties: int
    losses: int
    quality_wins: int
    time_wins: int
    quality_losses: int
    time_losses: int
    ahead: int  # instances on which a's mean value is the better, with no allowance for noise
    behind: int
    p_value: float  # of wins against losses
    effect: float  # the share of wins less the share of losses
    effect_interval: Interval
    difference: float  # a's mean value less b's
    difference_interval: Interval
    difference_p_value: float  # of the signed ranks
    better_mean: str | None  # the one whose mean value is clearly better
    units: int  # the independent groups, or else instances, that the tests rest on
    quality_gap: float  # a's mean advantage, as a share of the value
    quality_p_value: float
    time_gap: float
    time_p_value: float
    win: str
    lopsided: bool  # whether one side's frequent small wins are paid back in rare large losses
    differences_repeat: bool  # whether each instance keeps its better side on other seeds
    effort_ratio: float | None  # a's total effort over b's
    is_runtime: bool = False  # whether the measure is a run time, so that quality is how seldom a run fails
    domination_success: float | None = None  # a's share of wins on independent seeds, by the paper's rule
    equal_effort: EqualEffort | None = None
    crossovers: list[float] = field(default_factory=list)
    crossover_intervals: list[Interval] = field(default_factory=list)

    @property
    def better_quality(self) -> str | None:
        return self._side(self.quality_gap) if self.quality_p_value < _SEPARATE_LEVEL else None

    @property
    def faster(self) -> str | None:
        return self._side(self.time_gap) if self.time_p_value < _SEPARATE_LEVEL else None

    @property
    def wins_more(self) -> str | None:
        return self._side(self.effect) if self.p_value < ALPHA else None

    @property
    def leader(self) -> str | None:
        """The one with the better quality, however time falls, and otherwise the one that wins more instances."""
        if self.better_quality and self.win != "time":
            return self.better_quality
        return None if self.lopsided else self.wins_more

    def sentence(self, each_has_regions: bool = False) -> str:
        """Who leads, by which counts, and how quality and time stand apart."""
        if self.leader is None:
            return self._without_leader(each_has_regions)
        is_a = self.leader == self.a
        other = self.b if is_a else self.a
        test = p_text(self.p_value)
        is_worse_on_average = self.better_mean == other and self.better_quality != other
        yet = f" Yet {other} is better on average." if is_worse_on_average else ""
        if self.leader != self.wins_more:
            return f"{self._apart()}{yet} By instance, {self.a} has {self._record} against {self.b} ({test})."
        won = self.wins if is_a else self.losses
        on_quality = self.quality_wins if is_a else self.quality_losses
        lost = self.losses if is_a else self.wins
        return (
            f"{self.leader} beats {other} on {won:,} of {counted(won + self.ties + lost, 'instance')} "
            f"({on_quality:,} on quality, {won - on_quality:,} on time), ties on {self.ties:,} and loses on "
            f"{lost:,} ({test}).{yet} {self._apart()}"
        )

    def _without_leader(self, each_has_regions: bool) -> str:
        record = self._record
        test = p_text(self.p_value)
        if self.lopsided:
            opening = f"{self.wins_more} is ahead more often, but by less: {self.a} has {record} against {self.b}."
        elif self.differences_repeat or each_has_regions:
            opening = (
                f"{self.a} and {self.b} each win instances of their own, but neither clearly leads: {record} ({test})."
            )
        elif self._is_lead_of_few_groups:
            limit = f"no difference is shown to hold beyond these {self.units} groups"
            opening = f"{self.a} has {record} against {self.b}, but {limit} ({test})."
        elif self.faster:
            opening = f"Neither {self.a} nor {self.b} wins clearly more instances: {record} ({test})."
        else:
            return f"{self.a} and {self.b} cannot be told apart overall: no difference shows in {record} ({test})."
        return f"{opening} {self._apart()}"

    @property
    def _record(self) -> str:
        losses = "1 loss" if self.losses == 1 else f"{self.losses:,} losses"
        return f"{counted(self.wins, 'win')}, {counted(self.ties, 'tie')} and {losses}"

    @property
    def _is_lead_of_few_groups(self) -> bool:
        """Whether the counts would be a lead, if the instances were independent."""
        is_grouped = self.units < self.wins + self.ties + self.losses
        return is_grouped and statistics.sign_test(self.wins, self.losses) < ALPHA

    def noise_sentence(self) -> str | None:
        """The plain counts, where allowing for noise has set many of them aside."""
        set_aside = self.ahead + self.behind - self.quality_wins - self.quality_losses
        if self.is_runtime or set_aside <= _NOTABLE_SHARE * (self.wins + self.ties + self.losses):
            return None
        return (
            f"By plain means, {self.a} is ahead of {self.b} on {self.ahead:,} and behind on {self.behind:,}. "
            f"{set_aside:,} of those may be seed noise, and are not counted as wins on quality."
        )

    def _apart(self) -> str:
        test = p_text(self.quality_p_value)
        if self.better_quality:
            if self.better_mean != self.better_quality and not self.is_runtime:
                test += ", on gaps relative to each instance's values"
            text = f"{self.better_quality} is better on quality ({test})"
        elif self.quality_p_value < ALPHA:
            text = f"A difference in mean quality is not established ({test}, against a level of {_SEPARATE_LEVEL})"
        else:
            text = f"Mean quality shows no difference ({test})"
        return f"{text}, and {self.faster} is faster ({p_text(self.time_p_value)})." if self.faster else f"{text}."

    def _side(self, advantage: float) -> str:
        return self.a if advantage > 0 else self.b


def p_text(p_value: float) -> str:
    return f"p = {p_value:.2g}" if p_value > _LEAST_P_SHOWN else f"p < {_LEAST_P_SHOWN}"
