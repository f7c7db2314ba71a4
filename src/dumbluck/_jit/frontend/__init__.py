"""Translating Python. In order of imports: context, operators, calls, expressions, translator."""
