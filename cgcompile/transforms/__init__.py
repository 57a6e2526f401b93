"""Rewrite a network, for one query, as a smaller problem with the same answer."""
