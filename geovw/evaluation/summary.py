"""What a new model's figures say, and what they do not."""

from typing import Any

from geovw.evaluation.metrics import in_words

# With fewer, the 95% interval of an accuracy can be over 20 points wide.
FEW_DEV_DOCUMENTS = 100
# Where one answer for all is this accurate, so is any model.
_LOCAL_ACC161 = 90
# The share of the centre's mean error that a model must save. Luck alone can save 1 / sqrt(n) on n documents.
_LEAST_SAVING = 0.1


def training_summary(metrics: dict[str, Any]) -> list[str]:
    """From a result's `metrics.json`: a line for each held-out split, and one for each reason to doubt the model."""
    lines = [f"{split}: {in_words(metrics[split])}" for split in ("dev", "test") if metrics[split]]
    if not (dev := metrics["dev"]):
        return lines
    if dev["n"] < FEW_DEV_DOCUMENTS:
        low, high = _exact_interval(round(dev["acc161"] * dev["n"] / 100), dev["n"])
        lines.append(
            f"Little can be learned from {metrics['n_train']:,} documents, or checked on {dev['n']}: the true share "
            f"within 161 km may be anywhere from {low:.0%} to {high:.0%}, and confidence and radius are rough."
        )
    if dev["centre"]["acc161"] >= _LOCAL_ACC161:
        lines.append(
            "Nearly all the documents lie in one area, so the share within 161 km says nothing, and the model has "
            "learned nothing of other places. For confidence at this scale, use --near-km."
        )
    if dev["mean_km"] >= (1 - max(_LEAST_SAVING, dev["n"] ** -0.5)) * dev["centre"]["mean_km"]:
        lines.append(
            "The model seems to have learned little from the texts: answering each with the corpus's centre has a "
            f"mean error of {dev['centre']['mean_km']:,.1f} km."
        )
    return lines


def calibration_summary(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """The figures of the same documents under a model and under its recalibrated copy."""
    lines = []
    for name, scores in (("before", before), ("after, cross-fitted", after)):
        lines.append(f"{name}: {in_words(scores)}")
        lines.append(
            f"  mean confidence {scores['mean_confidence']:.1f}%, for {scores['acc161']:.1f}% right; "
            f"{scores['within_radius']:.1f}% within their radius, for 80% promised"
        )
    return lines


def _exact_interval(n_right: int, n: int) -> tuple[float, float]:
    """Clopper and Pearson's, at 95%. A bootstrap of three right answers would claim certainty."""
    from scipy.special import betaincinv

    low = betaincinv(n_right, n - n_right + 1, 0.025) if n_right else 0
    high = betaincinv(n_right + 1, n - n_right, 0.975) if n_right < n else 1
    return low, high
