"""Playing many games from random draws. `engine` has the interface, and `_answers/select_engine.py` picks one.

lookup_table        a chain, by a compiled kernel
inverse_transform   a chain, in NumPy
compiled            the rule, in machine code
interpreted         the rule, in Python
best_play           the rule and the states' values, where no edges are stored
composite           a match or a series, from engines for its games
"""
