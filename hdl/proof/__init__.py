"""Formal proof that a core's Verilog equals the reference. docs/proof.md gives the method."""

from .prover import Proof, prove

__all__ = ["Proof", "prove"]
