"""What a user may say about a results table, and how it is asked for."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Annotated, Any, TypeAlias, TypedDict, TypeVar, cast

from whywins.base.errors import InputError
from whywins.base.options import DECIMAL_HELP, Option, declared

Reading = TypeVar("Reading")
Names: TypeAlias = str | Sequence[str] | None
Conditions: TypeAlias = Names | Mapping[str, object]
Marks: TypeAlias = float | str | Sequence[float | str] | None
Answer = Mapping[str, Any]  # options by their names in Python
_REPEATABLE = ("behaviour", "run_column", "where", "status", "failed_value", "gives_up", "feature_columns", "ignore")
_MOST_QUESTIONS = 8
_column = partial(Option, typed=str | None, panel="Where the table does not make it plain")
_columns = partial(_column, typed=list[str] | None)


class TableOptions(TypedDict, total=False):
    """How to read a table of results. Whatever is left out is read from the table."""

    measure: Annotated[str | None, Option("The column of results.")]
    maximise: Annotated[
        bool | None, Option("Higher or lower is better.", flags=("--maximise/--minimise", "--maximize/--minimize"))
    ]
    behaviour: Annotated[
        Names,
        Option("Columns known only after a run: COL,COL.", typed=list[str] | None, flags=("--behaviour", "--behavior")),
    ]
    cutoff: Annotated[float | None, Option("The time limit. Failed run times score ten times it (PAR10).")]
    time: Annotated[str | None, _column("The column that breaks ties; less is better.")]
    algorithms: Annotated[Names, _column("In a wide table, the columns that are algorithms: A,B.")]
    instance_column: Annotated[
        Names, _column("The column, or columns A,B, that identify an instance; or row, or header.")
    ]
    algorithm_column: Annotated[Names, _column("The column, or columns A,B, that name an algorithm.")]
    run_column: Annotated[Names, _columns("Columns that tell repeated runs apart: COL,COL.")]
    progress: Annotated[Names, _column("The evaluations or seconds, if each row is a checkpoint.")]
    where: Annotated[Conditions, Option("Keep the rows with COL=VALUE. May be repeated.", typed=list[str] | None)]
    status: Annotated[Names, _columns("How each run ended: COL, or COL=A,B to list the successes.")]
    failed_value: Annotated[Marks, _columns("What stands for a failed run, such as -1 or blank.")]
    gives_up: Annotated[Names, _columns("Algorithms that stop unfinished by choice, before the time limit: A,B.")]
    group: Annotated[str | None, _column("The column that names groups of related instances.")]
    feature_columns: Annotated[Names, _columns("Columns that are known before any run: COL,COL.")]
    ignore: Annotated[Names, _columns("Columns to leave out: COL,COL.")]
    sheet: Annotated[str | None, _column("The workbook's sheet of results.")]
    features_sheet: Annotated[str | None, _column("The sheet to read in the workbook of features.")]
    decimal: Annotated[str | None, Option(DECIMAL_HELP)]


class Proposal(TableOptions):
    """Options that the user has yet to agree to, so the measure among them is not taken for a cost that they chose."""

    proposed: bool


def listed(value: Conditions | Marks) -> tuple[str, ...]:
    """The texts of an option that may have several. A mapping gives those of the form COL=VALUE."""
    if value is None:
        return ()
    if isinstance(value, Mapping):
        choices = {name: own if isinstance(own, list | tuple) else [own] for name, own in value.items()}
        return tuple(f"{name}={choice}" for name, own in choices.items() for choice in own)
    return (str(value),) if isinstance(value, str | int | float) else tuple(map(str, value))


def normalised(options: TableOptions) -> TableOptions:
    """With a tuple for each option that may have several values, and a number for the cutoff."""
    values: dict[str, Any] = dict(options)
    for name, (kind, _) in declared(TableOptions).items():
        if kind in (Names, Conditions, Marks):
            values[name] = listed(values[name])
    try:
        values["cutoff"] = None if options["cutoff"] is None else float(options["cutoff"])
    except (TypeError, ValueError):
        raise InputError(f"The cutoff is {options['cutoff']!r}. Give a number of seconds.") from None
    return cast(TableOptions, values)


def given(options: Answer) -> dict[str, Any]:
    return {name: options[name] for name in declared(TableOptions) if options[name] not in (None, ())}


def _answered(options: Answer, answer: Answer) -> Proposal:
    added = {name: (*options[name], *answer[name]) for name in answer if name in _REPEATABLE}
    return cast(Proposal, {**options, **answer, **added, "proposed": True})


class Question(InputError):
    """A table that can be read in several ways. The first answer is the likeliest of those that lose no run."""

    def __init__(self, doubt: str, answers: Mapping[str, Answer]) -> None:
        """`answers` are keyed by when they apply, as in "if it is a setting"."""
        choices = [f"`{typed(answer)}` {case}".strip() for case, answer in answers.items()]
        super().__init__(f"{doubt} Add {', or '.join(choices)}.")
        self.answer = next(iter(answers.values()))


def typed(options: Answer) -> str:
    """Options as they must be typed in a shell."""
    words = []
    for name, value in options.items():
        flag = f"--{name.replace('_', '-')}"
        if name == "maximise":
            words.append(flag if value else "--minimise")
        elif name in ("where", "status"):
            words += [word for condition in value for word in (flag, condition)]
        else:
            words += [flag, ",".join(value) if isinstance(value, list | tuple) else str(value).removesuffix(".0")]
    return shlex.join(words)


def asking_once(read: Callable[[TableOptions], Reading], options: TableOptions, command: Sequence[str]) -> Reading:
    """Read, or raise all the questions together, with a command that has been tried. It begins with `command`."""
    asked: list[str] = []
    while True:
        try:
            reading = read(options)
            break
        except InputError as error:
            text = str(error)
            if not isinstance(error, Question) or text in asked or len(asked) == _MOST_QUESTIONS:
                raise InputError(" Also, ".join(dict.fromkeys([*asked, text]))) from None
            asked.append(text)
            options = _answered(options, error.answer)
    if not asked:
        return reading
    keywords = ", ".join(f"{name}={value!r}" for name, value in given(options).items())
    remedy = f"{shlex.join(command)} {typed(given(options))}" if command else keywords
    raise InputError(f"{' Also, '.join(asked)}\nIn full, with the first choice:\n  {remedy}")
