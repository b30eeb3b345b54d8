"""Along what to look for laws: each knob and edit of an experiment, or else the feature that is most like a size."""

import numpy as np
import pandas as pd

from whywins.intervention.causes.design import Design, Observations
from whywins.intervention.causes.factors import settings_at
from whywins.intervention.laws import POWER, Growth, Scaling
from whywins.intervention.scaling.challenge import Extrapolation, extrapolations, law_crossings
from whywins.intervention.scaling.series import Covariates, Series, censored_logs
from whywins.problem.spaces import middle_settings
from whywins.results.pairs import QUALITY, Scale
from whywins.results.table import ResultsTable


def scalings_by_experiment(design: Design, observations: Observations, table: ResultsTable) -> list[Scaling]:
    """`table` holds the runs of the observations. The factors along which both laws held come first."""
    rows = observations.is_typical
    factors = observations.factors
    places = observations.places[rows]
    is_fresh = np.array([look.is_fresh for look in observations.looks])[observations.look]
    settings = _settings(design, places)
    contrasts = {
        factor.name: factor.planned_contrasts[column] * settings[[factor.name]].notna().to_numpy()
        for factor, column in zip(factors, places.T, strict=True)
    }
    found = []
    for column, factor in enumerate(factors):
        if factor.is_numeric:
            covariates = Covariates(
                knob=factor.name,
                sizes=settings[factor.name].to_numpy(float),
                groups=observations.block[rows],
                others={name: own for name, own in contrasts.items() if name != factor.name},
                is_blocked=(observations.varying([column]) & is_fresh)[rows],
            )
            found.append(scaling_along(table.rows(rows), observations.gaps.scale, covariates, "experiment"))
    return sorted(filter(None, found), key=lambda scaling: not scaling.held)


def scalings_by_observation(table: ResultsTable, scale: Scale) -> list[Scaling]:
    """Along one feature at most: of those that count something, the one that the measure follows most closely.

    The others are not held fixed, since most of them change with size.
    """
    features = table.features.select_dtypes("number")
    is_count = ((features % 1 == 0) | features.isna()).all() & (features.min() > 0)
    sizes = features.loc[:, is_count & (features.max() > features.min())]
    logs = pd.Series(censored_logs(table, scale.aspect)[0]).groupby(table.run_rows).mean()
    if sizes.empty or logs.nunique() < 2:
        return []
    likeness = sizes.reset_index(drop=True).rank().corrwith(logs.rank()).fillna(0)
    name = str(likeness.idxmax())
    covariates = Covariates(name, sizes[name].to_numpy(float), table.groups.codes)
    return list(filter(None, [scaling_along(table, scale, covariates, "observation")]))


def scaling_along(table: ResultsTable, scale: Scale, covariates: Covariates, evidence: str) -> Scaling | None:
    """None unless one of the pair grows severalfold. An algorithm with too few finished runs gets no law."""
    measure = table.measure
    if measure.is_runtime and scale.aspect == QUALITY:  # the gap is in how often runs fail
        return None
    pair = list(filter(None, (Series.of(table, scale.aspect, name, covariates) for name in table.algorithms)))
    if not any(series.grows() for series in pair):
        return None
    tried = [extrapolations(covariates.knob, series) for series in pair]
    low = float(pair[0].sizes.min())
    high = float(pair[0].sizes.max())
    are_general = [own[0].law.held and not own[0].law.depends_on for own in tried] == [True, True]
    sign = measure.sign if scale.aspect == QUALITY else 1
    return Scaling(
        knob=covariates.knob,
        evidence=evidence,
        measure=measure.name if measure.is_runtime else scale.measure,
        low=low,
        high=high,
        growths=list(map(_growth, pair, tried)),
        crossings=law_crossings(tried[0], tried[1], low, high, sign) if are_general else [],
    )


def _growth(series: Series, tried: list[Extrapolation]) -> Growth:
    law, *rivals = (trial.law for trial in tried)
    return Growth(
        law=law,
        rival=next(iter(rivals), None),
        points=series.points(on_log_scale=law.form == POWER),
        runs=len(series.logs),
        timeouts=int((series.censored > 0).sum()),
        left_out=int(np.isnan(series.logs).sum()),
    )


def _settings(design: Design, places: np.ndarray) -> pd.DataFrame:
    """A column for each factor, which is NaN where its condition fails."""
    spaces = {**design.lab.domain.knobs, **design.lab.domain.edits}
    constant = middle_settings(spaces) | dict(design.originals[0].knobs)
    return pd.DataFrame([settings_at(design.factors, row, spaces, constant) for row in places], columns=list(spaces))
