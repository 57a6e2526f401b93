"""Prints a machine program as C. It chooses names and layout, and nothing that costs a byte."""
