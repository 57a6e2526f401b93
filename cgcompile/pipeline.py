"""From a job to an image that meets its budgets."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from functools import cache

from cgcompile.bnb.costs import Costs
from cgcompile.bnb.method import SEARCH, methods
from cgcompile.bnb.plan import SearchPlan, Space
from cgcompile.budget.plan import Program, Query
from cgcompile.budget.planner import Planner
from cgcompile.etree.strategy import Meter, no_meter
from cgcompile.machine.footprint import footprint
from cgcompile.machine.image import Image
from cgcompile.machine.search import SearchImage
from cgcompile.model import limits
from cgcompile.model.errors import BudgetError
from cgcompile.model.job import Job
from cgcompile.model.tuning import Tuning
from cgcompile.transforms.domains import Domains

_AVR_INDICES = 65_535
_FITS = 3
_DOUBT = 0.25  # the share by which specialised code may exceed its estimate, and still meet a budget
_PADDING = 8  # the most that alignment adds to a workspace


class Compiler:
    """Compiles one job. It keeps the searches, from which `curve` can go on."""

    def __init__(self, job: Job, meter: Meter = no_meter) -> None:
        self.job = job
        self.domains = Domains.of(job)
        self.tuning = Tuning.of(job)
        self.meter = meter
        self._planner = cache(lambda query: Planner(job, self.domains, query, self.tuning, meter))
        self.planners: list[Planner] = []  # of the queries that are schedules
        self.search: SearchPlan | None = None  # in its least arena

    def image(self) -> Image:
        """The image of the first method that meets the budgets. If none does, the error is that of the first."""
        errors = []
        for method in methods(self.job, self.domains):
            try:
                return self._image(searches=method == SEARCH)
            except BudgetError as error:
                errors.append(error)
        raise errors[0]

    def _image(self, searches: bool) -> Image:
        """The image that the options ask for, given up bit by bit until it fits the budgets."""
        job = self.job
        self.search = self._least_search() if searches else None
        self.planners = [self._planner(query) for query in job.queries if not (searches and query == "mpe")]
        queries = tuple(planner.plan(self.tuning) for planner in self.planners)
        image = self._within_ram(self._within_flash(self.tuning, queries))
        if self.search:
            image = self._with_largest_arena(image.program, self.search.space)
        flash = footprint(image).flash
        if self.job.flash is not None and sum(flash.values()) > self.job.flash:
            parts = ", ".join(f"{size} of {part}" for part, size in flash.items() if size)
            raise BudgetError(
                f"flash: {self.job.flash} bytes cannot be met; the least is {sum(flash.values())} ({parts}). "
                "Fewer inputs, outputs or queries would take less"
            )
        if self.job.target.family == "avr":
            _check_avr(image)
        return image

    def _least_search(self) -> SearchPlan:
        space = Space.of(self.job, Costs.of(self.job, self.domains), self.meter)
        search = SearchPlan(space, space.table_words)
        least = footprint(Image(Program.of(self.job, self.domains, self.tuning, (), search))).ram_bytes
        if self.job.ram is not None and least > self.job.ram and self.job.queries == ("mpe",):
            raise BudgetError(
                f"ram: {self.job.ram} bytes cannot be met; the least for branch and bound is {least}, "
                "as it copies the tables into RAM"
            )
        return search

    def _with_largest_arena(self, program: Program, space: Space) -> Image:
        """Give the search the RAM that is left, as far as it has a use for it."""

        def image(words: int) -> Image:
            return Image(replace(program, search=SearchPlan(space, words)))

        sizes = range(space.table_words, space.wanted_words + 1)
        if self.job.ram is None:
            return image(sizes[-1])
        least = image(sizes[0])
        room = self.job.ram - footprint(least).ram_bytes + footprint(least).cells - _PADDING

        def memory(words: int) -> int:
            return SearchImage(SearchPlan(space, words), least.context).memory[1]

        return image(sizes[max(bisect_right(sizes, room, key=memory) - 1, 0)])

    def _within_flash(self, tuning: Tuning, queries: tuple[Query, ...]) -> Image:
        """The first image that fits, or the smallest."""
        images = []
        for leaner in _leaner(tuning):
            if tuning.vectors and not leaner.vectors:  # tables that were copied or merged for speed go back too
                queries = tuple(
                    planner.plan(leaner, query.memory.cells, query.nests)
                    for planner, query in zip(self.planners, queries, strict=True)
                )
                tuning = leaner
            images.append(Image(Program.of(self.job, self.domains, leaner, queries, self.search)))
            used = footprint(images[-1])
            if self.job.flash is None or used.flash_bytes + _DOUBT * used.flash["specialised code"] <= self.job.flash:
                break
        return min(images, key=lambda image: footprint(image).flash_bytes)

    def _within_ram(self, image: Image) -> Image:
        budget = self.job.ram
        if budget is None or footprint(image).ram_bytes <= budget:
            return image
        tuning = image.program.tuning
        if footprint(image).stack > budget / 4:
            tuning = replace(tuning, code=0) if budget < 8192 else replace(tuning, chunk=min(tuning.chunk, 100))
            image = self._within_flash(tuning, image.program.queries)
        # What is not cells, such as the stack, changes with the plan, so each try corrects the last.
        for _ in range(_FITS):
            used = footprint(image)
            cells = (budget - used.ram_bytes + used.cells - min(budget // 64, 200)) // used.cell_bytes
            pairs = zip(self.planners, image.program.queries, strict=True)
            queries = tuple(planner.fit(tuning, cells, query.nests) for planner, query in pairs)
            image = self._within_flash(tuning, queries)
            if footprint(image).ram_bytes <= budget:
                return image
            if any(query.memory.cells > cells for query in queries):
                break
        image = self._within_flash(replace(tuning, code=0), queries)
        if footprint(image).ram_bytes <= budget:
            return image
        image = self._within_flash(Tuning(), tuple(planner.smallest(Tuning()) for planner in self.planners))
        least = footprint(image).ram_bytes
        if least <= budget:
            return image
        if self.search and footprint(image).cells <= (image.search.memory[1] if image.search else 0) + _PADDING:
            raise BudgetError(
                f"ram: {budget} bytes cannot be met; the least found is {least}, "
                "as branch and bound copies the tables into RAM"
            )
        planner, query = max(
            zip(self.planners, image.program.queries, strict=True), key=lambda pair: pair[1].memory.cells
        )
        raise BudgetError(
            f"ram: {budget} bytes cannot be met; the least found is {least}, at {query.nests.work:.2g} work "
            f"({planner.nests.work:.2g} with no budget). It is widest at {planner.names(query.widest)}"
        )

    def curve(self, image: Image) -> list[tuple[int, int]]:
        """(RAM bytes, work) of the first query under ever smaller budgets, each point better in one than the rest."""
        if self.search and self.job.queries[0] == "mpe":  # the work of a search depends on the evidence
            return [(footprint(image).ram_bytes, self.search.space.tree.work)]
        planner, tuning = self.planners[0], Tuning()
        points = [(footprint(image).ram_bytes, image.program.queries[0].nests.work)]
        for query in planner.shrinking(tuning):
            queries = (query, *image.program.queries[1:])
            smaller = Image(Program.of(self.job, self.domains, tuning, queries, self.search))
            points.append((footprint(smaller).ram_bytes, query.nests.work))
        front: list[tuple[int, int]] = []
        for ram, work in sorted(points):
            if not front or work < front[-1][1]:
                front.append((ram, work))
        return front[::-1]


def _leaner(tuning: Tuning) -> Iterator[Tuning]:
    """The tuning, and then ones that take less and less flash."""
    yield tuning
    price = min(tuning.read_price, 4.0)
    code = tuning.code
    while code > 100:
        code //= 3
        yield replace(tuning, code=code, read_price=price)
    for smaller in (0.3, 0.0):
        yield replace(tuning, code=0, read_price=min(price, smaller), vectors=False, merge_cells=0)


def _check_avr(image: Image) -> None:
    """AVR has 16-bit sizes and indices."""
    flash = footprint(image).flash
    largest = max([flash["node structs"], *(len(array.data) for array in image.context.arrays.pool.values())])
    if largest > limits.AVR_OBJECT_BYTES or image.nodes.largest_index > _AVR_INDICES:
        raise BudgetError(
            f"{image.program.job.target.name} cannot address this model: an array may have "
            f"{limits.AVR_OBJECT_BYTES} bytes and a table {_AVR_INDICES} cells, and it needs {largest} bytes and "
            f"{image.nodes.largest_index} cells"
        )
