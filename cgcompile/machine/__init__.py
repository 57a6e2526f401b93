"""The machine program: what the C will do, as data, with its cost on each target."""
