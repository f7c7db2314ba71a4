"""A game too big to keep its edges: a packed key for each state, and moves that are made again when they are wanted.

Start at `space`. `tarjan` is its compiled search, `packed_table` holds the keys, and `moves` is a batch of edges.
"""
