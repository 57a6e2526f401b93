/* A tape is straight-line code as data, for arithmetic that the processor does not have. There each operation is a
 * call anyway, and a step of tape is a fraction of that call's size. CGC_IN and CGC_VALUE are as in cgc_cells.h.
 *
 * A step is three words: its kind with the cell `out`, the cell `a`, and an operand `b`.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_TAPE_H
#define CGC_TAPE_H

#define CGC_TAPE_FMA 0U  /* out += a * b */
#define CGC_TAPE_MUL 1U  /* out = a * b */
#define CGC_TAPE_ADD 2U  /* out = a + b */
#define CGC_TAPE_COPY 3U /* out = b */
#define CGC_TAPE_MAX 4U  /* out = max(a, b) */
#define CGC_TAPE_KEY 5U  /* row = registers[a] * b, added to the row so far unless out is zero */
#define CGC_TAPE_GATE 6U /* row = the gate of registers[a], which has b states */

#define CGC_KIND_SHIFT 13U
#define CGC_CELL_MASK 0x1FFFU
#define CGC_CONSTANT 0x4000U /* with this, b is not a cell but a place among the entries */
#define CGC_IN_ROW 0x8000U   /* with this too, the place counts from the row */
#define CGC_PLACE_MASK 0x3FFFU

CGC_APART void cgc_replay(const CGC_ROM uint16_t *first, const CGC_ROM uint16_t *end, CGC_VALUE cells[],
                          const cgc_state_t registers[], const CGC_ROM cgc_entry_t entries[])
{
    size_t row = 0U;
    for (const CGC_ROM uint16_t *step = first; step != end; step = &step[3]) {
        const size_t kind = (size_t)step[0] >> CGC_KIND_SHIFT;
        const size_t b = step[2];
        if (kind < CGC_TAPE_KEY) {
            CGC_VALUE spare;
            const CGC_VALUE *y;
            if (b < CGC_CONSTANT) {
                y = &cells[b];
            } else {
                y = CGC_IN(load)(&spare, entries[(b & CGC_PLACE_MASK) + ((b >= CGC_IN_ROW) ? row : 0U)]);
            }
            CGC_VALUE *const out = &cells[step[0] & CGC_CELL_MASK];
            const CGC_VALUE *const x = &cells[step[1]];
            if (kind == CGC_TAPE_FMA) {
                CGC_IN(accumulate)(out, x, y);
            } else if (kind == CGC_TAPE_MUL) {
                CGC_IN(product)(out, x, y);
            } else if (kind == CGC_TAPE_ADD) {
                CGC_IN(sum)(out, x, y);
            } else if ((CGC_MAXIMA != 0) && (kind == CGC_TAPE_MAX)) {
                CGC_IN(larger)(out, x, y);
            } else {
                CGC_IN(copy)(out, y);
            }
            CGC_COUNT((kind == CGC_TAPE_COPY) ? 0U : 1U);
        } else if (kind == CGC_TAPE_KEY) {
            row = (((step[0] & CGC_CELL_MASK) == 0U) ? 0U : row) + (registers[step[1]] * b);
        } else {
            row = cgc_gate(registers[step[1]], b);
        }
    }
}

#endif
