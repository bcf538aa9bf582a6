"""Plots, tables and lists of the evidence and the verdicts for the papers' claims."""

from collections.abc import Callable, Mapping, Sequence

import pandas as pd
from IPython.display import HTML, Markdown

from ..replication.verdicts import READINGS, Claim, Finding
from ..studies.effects import Effect
from .figures import plot_effect_intervals
from .text import format_table

type Evaluator = Callable[[str], Finding]  # takes a key of READINGS


def get_evaluators(claims: Sequence[Claim], *labels: str) -> dict[str, Evaluator]:
    """Return the ``evaluate`` function of each claim, by label.

    Parameters
    ----------
    claims : sequence of Claim
    *labels : str
        The claims to include, in order. By default, all of them.

    Returns
    -------
    dict
        ``{label: evaluator}``.
    """
    evaluators = {claim.label: claim.evaluate for claim in claims}
    return {label: evaluators[label] for label in labels or evaluators}


def plot_evidence(evaluators: Mapping[str, Evaluator | None], axis_label: str = "ratio") -> None:
    """Draw a forest plot of each comparison's effects, omitting evidence that is not an Effect.

    Parameters
    ----------
    evaluators : mapping
        ``{row label: evaluator}``. A value of None makes its row a heading.
    axis_label : str
    """
    effects_by_label: dict[str, dict[str, Effect] | None] = {}
    for label, evaluate in evaluators.items():
        if evaluate is None:
            effects_by_label[label] = None
        elif effects := _compute_effects(evaluate):
            effects_by_label[label] = effects
    plot_effect_intervals(effects_by_label, axis_label)


def format_evidence(evaluators: Mapping[str, Evaluator]) -> HTML:
    """Tabulate the evidence without verdicts, for comparisons that the paper does not make.

    Parameters
    ----------
    evaluators : mapping
        ``{row label: evaluator}``.

    Returns
    -------
    HTML
        A table with one column per reading.
    """
    rows = [
        (label, *(str(evaluate(reading).evidence) for reading in READINGS))
        for label, evaluate in evaluators.items()
    ]
    return format_table(pd.DataFrame(rows, columns=["", *READINGS.values()]), is_text=True)


def format_claims(claims: Sequence[Claim]) -> Markdown:
    """List each claim as a link to its figure, with its method and each reading's verdict.

    Parameters
    ----------
    claims : sequence of Claim

    Returns
    -------
    Markdown
    """
    entries = []
    for claim in claims:
        lines = [f"[{claim.sentence}]({claim.figure}) {claim.method}", ""]
        for reading, reading_name in READINGS.items():
            verdict, evidence = claim.evaluate(reading)
            lines.append(f"- {reading_name.capitalize()}: **{verdict}**, {evidence}.")
        entries.append("\n".join(lines))
    return Markdown("\n\n".join(entries))


def _compute_effects(evaluate: Evaluator) -> dict[str, Effect]:
    """Evaluate each reading, and keep the evidence that is an Effect."""
    evidence = {reading: evaluate(reading).evidence for reading in READINGS}
    return {reading: value for reading, value in evidence.items() if isinstance(value, Effect)}
