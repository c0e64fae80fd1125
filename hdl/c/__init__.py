"""A program as one C99 header.

`ops` runs a rule's own `step` to get its C, and `rules` makes a function of that. `layout` lists
the stages and the outputs as tables, and `interface` has the functions that walk those. In all
their text `NAME` stands for the prefix, which `header` puts in last.
"""
