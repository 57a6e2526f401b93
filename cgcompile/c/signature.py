"""The names in a model's header."""

from dataclasses import dataclass
from functools import cached_property

from cgcompile.c import names
from cgcompile.machine.interface import Interface
from cgcompile.machine.optimisation import optimisation_flag
from cgcompile.machine.readings import Converter

_MACROS = (
    "H OK IMPOSSIBLE BAD_EVIDENCE NOT_PROVEN BAD_BELIEF SELF_TEST_FAILED PROBABILITY WORKSPACE_BYTES "
    "VARIABLE_COUNT INPUT_COUNT POSTERIOR_COUNT VARIABLE_OF STATE_OF LINK_CHECK"
)


@dataclass(frozen=True)
class Signature(Interface):
    """An interface, with the C name of each thing in it."""

    @cached_property
    def name(self) -> str:
        """The prefix of files and symbols."""
        job = self.job
        return names.model_name(job.options.name, job.network.name, job.options.package, job.transition is not None)

    @property
    def optimisation(self) -> str:
        """The compiler flag that the C is planned for."""
        return optimisation_flag(self.job.options)

    @cached_property
    def constants(self) -> dict[tuple[str, ...], str]:
        """The constant for each (variable,) and each (variable, state)."""
        named = [self.job.network.variables[variable] for variable in self.variables]
        paths: list[tuple[str, ...]] = [(one.name, state) for one in named if not one.normals for state in one.states]
        prefix = self.name.upper()
        taken = [f"{prefix}_{macro}" for macro in _MACROS.split()]
        taken += [f"{prefix}_LOG_LIKELIHOOD"] * bool(self.job.soft)
        taken += [f"{prefix}_BELIEF_BYTES", f"{prefix}_APPROXIMATE"] * bool(self.belief)
        return names.constants(prefix, paths + [(variable.name,) for variable in named], taken)

    def constant_of(self, variable: int) -> str:
        """The constant that names a variable."""
        return self.constants[self.job.network.variables[variable].name,]

    @cached_property
    def _converter_stems(self) -> dict[int, str]:
        start = len(self.name) + 1
        return {v: f"{self.name}_state_of_{self.constant_of(v)[start:].lower()}" for v in self.job.bounds}

    def function_of(self, converter: Converter) -> str:
        """The name of a converter."""
        function = self._converter_stems[converter.variable]
        if converter.unit:
            function += f"_{converter.unit}"
            while function in self._converter_stems.values():
                function += "_of"
        return function
