"""Elimination trees, the loops that fill their caches, and the choice of a tree for little work and memory."""
