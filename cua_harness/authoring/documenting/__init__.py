"""Writes the reference for authors from the code and its docstrings."""
