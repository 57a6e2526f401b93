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
BELIEF_CELLS = 2**26  # of all a filter's parts together
SENSOR_STATES = 1024  # joint states of a Gaussian sensor's parents
SENSOR_NUMBER = 1e30  # the largest mean or standard deviation, and one over the least standard deviation
BELIEF_OCTAVES = 2**28  # that a cell can fall below the largest of its part, shared among the parts
WEIGHT_OCTAVES = 2**29  # that a likelihood can be from one, shared among the soft inputs. One gets at most half
EXPLAINED_WEIGHT_OCTAVES = 2**20  # the most for each with `mpe`, whose search must keep enough bits for fractions
AVR_OBJECT_BYTES = 32_767  # of one array
