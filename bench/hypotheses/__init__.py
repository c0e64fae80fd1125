"""The four hypotheses of the witness principle. docs/witness-study.md states their tests."""
