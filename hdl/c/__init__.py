"""A program as one C99 header.

`ops` runs a rule's own `step` to get its C, and `rules` makes a function of that. `layout` lists
the stages and the outputs as tables, and `interface` has the functions that walk those. In all
their text `NAME` stands for the prefix, which `header` puts in last. No identifier after it
may end in another one, or the headers `a` and `a_b` could clash.
"""
