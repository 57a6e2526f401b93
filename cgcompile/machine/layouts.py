"""The sizes of C structs on a target."""

from cgcompile.model.targets import Target


def struct_bytes(target: Target, *members: tuple[int, int]) -> int:
    """The size of a struct whose members have these alignments and sizes. AVR aligns nothing."""
    present = [(alignment, size) for alignment, size in members if size]
    end = 0
    for alignment, size in (*present, (max(alignment for alignment, _ in present), 0)):
        end += size + (0 if target.family == "avr" else -end % alignment)
    return end


def unsigned(size: int) -> str:
    """The unsigned type of `size` bytes."""
    return f"uint{8 * size}_t"
