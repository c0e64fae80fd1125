"""A core behind registers for a CPU: one map and one block, with a front end for each protocol."""
