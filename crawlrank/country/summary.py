"""What `train` prints."""

from crawlrank.country.evaluation import ENOUGH_SITES, Estimate, Evaluation, Score
from crawlrank.country.hosts import Part
from crawlrank.country.training import Outcome, reasons


def summary(outcome: Outcome) -> str:
    """The data, the model, and its scores beside the baselines'."""
    labels, left_out = outcome.labels, outcome.left_out
    parts = ", ".join(f"{labels.of(part).sites:,} {part.name.lower()}" for part in Part)
    lines = [
        f"Pages: {len(labels):,} labelled, {left_out.total():,} left out ({reasons(left_out)})",
        f"Sites: {parts}",
        f"Model: {model_in_words(outcome)}",
        "",
    ]
    if outcome.evaluation:
        commonest = outcome.fit.model.countries[0]
        lines.append(f"{'Test sites':<26}{'Accuracy (95% interval)':<27}Macro-F1")
        for name, score in contestants(commonest, outcome.evaluation).items():
            lines.append(f"{name:<26}{in_words(score.accuracy):<27}{score.macro_f1:.1%}")
        lines.append("")
    return "\n".join([*lines, verdict(outcome)])


def model_in_words(outcome: Outcome) -> str:
    """The model's size, and the iteration that it is from."""
    fit = outcome.fit
    if not fit.chosen:
        alone = "the TLD rule" if fit.model.uses_url else "the commonest country"
        return f"{alone} alone, since no weights did clearly better"
    return (
        f"{len(fit.model.weights):,} weights for {len(fit.model.countries)} countries, "
        f"from iteration {fit.chosen} of {len(fit.losses) - 1}"
    )


def contestants(commonest: str, evaluation: Evaluation) -> dict[str, Score]:
    """The model and its baselines, by name."""
    return {
        "Model": evaluation.model,
        f"TLD, or else {commonest}": evaluation.tld_rule,
        f"Commonest country ({commonest})": evaluation.commonest,
    }


def in_words(estimate: Estimate) -> str:
    """A share and its interval, in percent."""
    return f"{estimate.value:.1%} ({100 * estimate.low:.1f} to {100 * estimate.high:.1f})"


def can_be_judged(outcome: Outcome) -> bool:
    """Whether there are enough test sites for the scores to mean something."""
    return outcome.labels.of(Part.TEST).sites >= ENOUGH_SITES


def verdict(outcome: Outcome) -> str:
    """Whether the model beats the TLD rule, as far as the test sites can tell."""
    if not (outcome.evaluation and can_be_judged(outcome)):
        return (
            f"Too few sites to judge: the test part has {outcome.labels.of(Part.TEST).sites}, "
            f"and needs at least {ENOUGH_SITES}. Train on pages from more domains."
        )
    gain = outcome.evaluation.gain
    standing = "beats" if gain.low > 0 else "trails" if gain.high < 0 else "can't be told from"
    return (
        f"The model {standing} the TLD rule: {100 * gain.value:+.1f} points of accuracy "
        f"(95% interval {100 * gain.low:+.1f} to {100 * gain.high:+.1f})."
    )
