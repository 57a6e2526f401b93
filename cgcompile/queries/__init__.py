"""The queries. Each is one record in a file of its own, and the passes ask the record, never the name."""

from cgcompile.queries import filter, map, mpe, pe, posteriors

QUERIES = {module.QUERY.name: module.QUERY for module in (pe, posteriors, mpe, map, filter)}
