"""The bot: a player that teaches itself any game, by temporal-difference learning in self-play.

It knows nothing of any game. It tries each option by playing the rule on until the move ends or chance comes into it,
and values what it comes to by a sum of learnt weights. Each of these imports only those above it:

    variables    the variables that a rule still has a use for, where it chooses
    features     a state, or what is known at a choice, as hashed tokens
    weights      the table of weights, and the two loops over it that take the time
    lookahead    trying options through the rule, and choosing
    td_lambda    learning in self-play, and its schedule
    interpreted  all that on the rule in Python
    compiled     and on the compiled rule
    bot          the policy, and keeping it on disk

`FeatureReader`, `AfterstateSearch` and `Learner` run both compiled and in Python. A helper under `@lowers` has a
second version for compiled code. A *worth* is a value, and a *strength* is a feature's value. A bot that learnt
compiled always thinks in that same machine code, whichever engine asks it, so it makes the same choice in each.
"""
