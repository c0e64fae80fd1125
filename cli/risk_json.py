"""The JSON of `tallygate risk`."""

from functools import cache
from typing import Any

from ..model.experiment.losses import LOSSES
from ..model.risks import Loss, Risks
from ..model.risks.budget import ErrorBudget
from ..model.risks.exact import exact_text
from ..model.risks.losses import BY_DIAGNOSIS
from ..model.risks.simulation import CONFIDENCE, SimulatedRisks


def report(
    risks: Risks | None, budget: ErrorBudget | None = None, simulation: SimulatedRisks | None = None
) -> dict[str, Any]:
    entries: dict[str, Any] = {}
    if risks:
        entries = _losses(risks) | {
            "observations": exact_text(risks.observations),
            "least_loss": risks.least_loss,
            "optimal": risks.is_optimal,
            "tolerate": risks.tolerate,
            "retries": risks.retries,
            "runs": exact_text(risks.runs),
            "length_quantile": risks.length_quantile,
            "unobserved": {
                name: {str(value): _losses(one) for value, one in enumerate(by_value)}
                for name, by_value in risks.unobserved.items()
            },
        }
    if budget:
        text = cache(lambda value: None if value is None else exact_text(value))
        entries["error_budget"] = {
            "loss": budget.loss,
            "blocks": [
                {"caused": text(one.caused), "gain": text(one.gain)} for one in budget.blocks
            ],
            "best": budget.best,
        }
    if simulation:
        losses = {key: estimate._asdict() for key, estimate in simulation.losses.items()}
        entries["simulation"] = vars(simulation) | {"losses": losses, "confidence": CONFIDENCE}
    return entries


def _losses(risks: Risks) -> dict[str, Any]:
    def entry(loss: Loss | None) -> dict[str, Any] | None:
        return None if loss is None else loss.to_json()

    absent = {"diagnosis"} | ({"any_channel"} - risks.losses().keys())
    keys = [key for key in LOSSES if key not in absent]
    return {key: entry(getattr(risks, key)) for key in keys} | {
        "diagnosis": list(map(entry, risks.diagnosis)),
        **{key: list(map(entry, getattr(risks, key))) for key in BY_DIAGNOSIS},
        "expected_loss": entry(risks.expected_loss),
        "reasons": dict(risks.reasons),
    }
