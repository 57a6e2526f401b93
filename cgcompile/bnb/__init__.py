"""Prepare AND/OR branch and bound for the best explanation, for networks where a schedule costs too much."""
