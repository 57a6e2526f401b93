"""The shape of the power-up self-test's data. cgcompile/c/selftest.py works out the answers that go in it."""

from cgcompile.machine.interface import Interface
from cgcompile.machine.program import MachineProgram
from cgcompile.machine.structs import Member, Pointer, Struct, size_of, unsigned
from cgcompile.queries.record import POSTERIORS

CASES = 3  # with none, half and all of the optional inputs observed
PROBES = 8  # posteriors that are checked in each case
_READING_BYTES = 16  # of a cgc_real_t, as runtime_c/cgc_exp.h has it
_PADDING = 8  # the most that the linker leaves before each of its arrays

CHECKED = Struct("cgc_checked_t", (Member(Pointer("void"), "start"), Member(unsigned(4), "bytes")), "One table.")


def answer_structs(interface: Interface) -> tuple[Struct, Struct]:
    """The range that a query's probability must be in, and the same for one posterior."""
    scaled, probability = interface.scaled, interface.probability
    probe = (Member(unsigned(4), "place"), Member(probability, "low"), Member(probability, "high"))
    return Struct("cgc_known_t", (Member(scaled, "low"), Member(scaled, "high"))), Struct("cgc_probe_t", probe)


def self_test_bytes(program: MachineProgram) -> int:
    """The flash that its data takes; zero if there is no self-test."""
    interface, job = program.interface, program.interface.job
    known, probe = (size_of(struct, job.target) for struct in answer_structs(interface))
    answers = sum(known + PROBES * probe * (query.result == POSTERIORS) for query in interface.queries)
    cases = CASES * (answers + interface.state.bytes * max(len(job.inputs), 1))
    cases += len(job.sensors) * _READING_BYTES + _PADDING * bool(job.sensors)
    tables = size_of(CHECKED, job.target) * len(program.checked_arrays)
    return (cases + tables + 2 * _PADDING * (1 + len(interface.queries))) * job.options.self_test
