"""The stated limits. Input past one is refused quickly; docs/accuracy.md lists them."""

FILE_BYTES = 256 * 2**20  # also after unpacking
NESTING = 200
VARIABLES = 30_000
STATES = 30_000  # of one variable
ALL_STATES = 2**21  # of all variables together: a short file can declare states by their count alone
AXES = 32  # of one table: all that numpy 1 can hold
TABLE_CELLS = 2**25  # of all tables together
WORK = 2 * 10**10  # of one pass over a schedule
CACHE_CELLS = 2**28
WIDTH = 120  # variables in one cache-domain
AVR_OBJECT_BYTES = 32_767  # of one array
