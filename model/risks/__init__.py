"""Exact risks, their error budget, and a simulation to check them."""

from .budget import error_budget
from .losses import Loss, Risks
from .routes import risk
from .simulation import simulate
from .true_noise import Bursts

__all__ = ["Bursts", "Loss", "Risks", "error_budget", "risk", "simulate"]
