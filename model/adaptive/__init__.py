"""Controllers under a `deadline`, which choose each next probe from what they have seen."""
