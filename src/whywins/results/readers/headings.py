"""What headings usually mean. A heading proposes a role, and the cells must bear it out."""

import re
from collections.abc import Iterable

from whywins.tabular.sheet import heading_key

# Where a table has several of one list, the earlier is preferred.
FUNCTION = ("function", "func", "fid", "fun")
INSTANCE = ("instance", "problem", "dataset", "benchmark", "task", "hash", *FUNCTION, "iid", "data", "file")
DIMENSION = ("dimension", "dim", "dimensions")
ROW_NAME = ("id", "name")
ROW_LABEL = (*ROW_NAME, "column1", "unnamed0", "index", "file", "filename", "path")
REMARK = ("remark", "remarks", "note", "notes", "comment", "comments", "date", "timestamp", "utc", "host", "hostname")
ALGORITHM = ("algorithm", "solver", "algo", "alg", "method", "heuristic")
LIKELY_ALGORITHM = ("optimizer", "optimiser", "framework", "learner", "classifier", "planner", "tool", "model")
_SEED = ("seed", "randomseed")
RUN = ("run", "repetition", "rep", *_SEED, "trial", "replicate", "replication", "repeat", "fold", "execution")
RUN_TIME = ("runtime", "time", "cputime", "walltime", "seconds", "elapsed", "par10", "times", "runtimes", "timems")
VALUE = ("value", "performance", "result", "objective", "obj", "cost", "score", "quality", "accuracy", "error", "loss")
MEAN = ("mean", "avg", "average", "median")
_CLASSIFIER_SCORES = ("accuracy", "acc", "auc", "f1", "precision", "recall")
USUALLY_MAXIMISED = {*_CLASSIFIER_SCORES, "profit", "reward", "score", "fitness", "hv"}

_TIME_WORDS = {*RUN_TIME, "duration", "cpu", "wall", "wallclock", "sec", "secs", "ms", "par2"}
_LIMIT_WORDS = {"limit", "cutoff", "budget", "max", "stamp", "start", "end"}
_MOMENT_WORDS = {"start", "started", "begin", "end", "ended", "finish", "finished", "submitted", "stamp", "at", "day"}
_QUALITY_WORDS = {*VALUE, *USUALLY_MAXIMISED, "best", "makespan", "length", "distance", "raw", "fx", "regret"}
_EFFORT_WORDS = {"evaluations", "evaluation", "evals", "eval", "fevals", "fes", "nfe", "nfev"}
_EFFORT_WORDS |= {"iterations", "iteration"}
_EFFORT_WORDS |= {"iter", "iters", "generation", "generations", "gen", "step", "steps", "epoch", "epochs"}
_TRACE_WORDS = {"memory", "mem", "rss", "nodes", "conflicts", "restarts", "decisions", "gap", "residual", "bound"}
_TRACE_WORDS |= {"optimal", "proven", "rank", "status", "message", "info"}
_VERDICT_WORDS = {"winner", "wins", "won", "vbs", "oracle", "fastest", "faster", "speedup", "regret", "verdict"}
_VERDICT_WORDS |= {"elapsed", "solved", "unsolved", "outcome", "timeouts", "satisfiable"}
_SPREAD_WORDS = {"std", "sd", "stdev", "stddev", "stderr", "sem", "variance", "iqr", "ci"}
_STATISTIC_WORDS = {*_SPREAD_WORDS, *MEAN, "best", "worst", "min", "max"}
_RESULT_HEADINGS = ("result", "status", "quality", "fitness", "objective", "performance")
_REFERENCES = ("bestknown", "bks", "optimum", "opt", "virtualbest", "vbs", "oracle")
_SIZE_WORDS = {"size", "vars", "variables", "clauses", "nodes", "vertices", "edges", "items", "jobs", "machines"}
_SIZE_WORDS |= {"cities", "capacity", "density", "constraints", "rows", "columns", "threads", "budget", *DIMENSION}


def words_of(heading: str) -> list[str]:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading)
    return re.findall(r"[^\W_]+", spaced.casefold())


def headed(headings: Iterable[str], keys: Iterable[str]) -> list[str]:
    """The headings that are one of `keys`, perhaps with `id` or `name` after it, in the order of `keys`."""
    stems = {heading: re.sub(r"(?<=.)(id|name|number|no|index|idx)$", "", heading_key(heading)) for heading in headings}
    found = [heading for key in keys for heading, stem in stems.items() if key in (stem, heading_key(heading))]
    return list(dict.fromkeys(found))


def is_time(heading: str) -> bool:
    words = set(words_of(heading))
    return heading_key(heading) in RUN_TIME or bool(words & _TIME_WORDS and not words & _LIMIT_WORDS)


def is_moment(heading: str) -> bool:
    """Whether it names a time of day, rather than a duration."""
    return bool(_MOMENT_WORDS.intersection(words_of(heading)))


def is_label(heading: str) -> bool:
    """Whether it names a row, or a remark on one."""
    return heading_key(heading) in ROW_LABEL + REMARK


def is_statistic(heading: str) -> bool:
    return heading_key(heading) in _STATISTIC_WORDS


def is_quality(heading: str) -> bool:
    return bool(_QUALITY_WORDS.intersection(words_of(heading))) and not is_time(heading)


def is_effort(heading: str) -> bool:
    words = set(words_of(heading))
    return is_time(heading) or bool(words & _EFFORT_WORDS and not words & _LIMIT_WORDS)


def is_trace(heading: str) -> bool:
    """Whether it names something that a run uses up or leaves behind."""
    known = _TRACE_WORDS.intersection(words_of(heading))
    return bool(known) or is_effort(heading) or is_quality(heading) or is_verdict(heading)


def is_verdict(heading: str) -> bool:
    """Whether it names something about an instance that only runs can tell."""
    words = words_of(heading)
    if _VERDICT_WORDS.intersection(words) or is_reference(heading) or heading_key(heading) in _RESULT_HEADINGS:
        return True
    is_extreme = words[:1] in (["best"], ["worst"])
    return is_extreme and all(
        word in (*ALGORITHM, "known", "found", *_TIME_WORDS, *_QUALITY_WORDS) for word in words[1:]
    )


def is_reference(heading: str) -> bool:
    """Whether it names the best possible result, which is no algorithm's."""
    return heading_key(heading) in _REFERENCES


def is_size(heading: str) -> bool:
    """Whether it names a property of an instance or of the experiment."""
    words = words_of(heading)
    is_count = heading.startswith("#") or words[:1] in (["n"], ["num"], ["number"])
    return is_count or heading_key(heading) in ("lb", "ub", "lowerbound", "upperbound", *_SIZE_WORDS)


def is_spread(heading: str) -> bool:
    return bool(_SPREAD_WORDS.intersection(words_of(heading)))


def is_other_statistic(heading: str, result: str) -> bool:
    """Whether it names another statistic of the same runs, as `ga_std` does beside `ga_mean` or `ga`."""
    words = set(words_of(heading))
    own = set(words_of(result))
    stem = own - _STATISTIC_WORDS
    return bool(stem and words - own) and words - _STATISTIC_WORDS == stem


def without_name(heading: str, name: str) -> str | None:
    """What is left of a heading that holds an algorithm's name, or None if it does not."""
    rest, count = re.subn(rf"(?<![^\W_]){re.escape(name)}(?![^\W_])", " ", heading)
    return rest.strip() if count else None
