"""Measures the runtime for the cost model."""
