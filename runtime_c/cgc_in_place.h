/* For an arithmetic whose workspace is an array of its own numbers: a cell is worked on where it lies.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_IN_PLACE_H
#define CGC_IN_PLACE_H

CGC_INLINE cgc_wide_t *cgc_wide_open(cgc_wide_t cells[], size_t index, const cgc_wide_t *spare)
{
    (void)spare;
    return &cells[index];
}

CGC_INLINE void cgc_wide_close(const cgc_wide_t cells[], size_t index, const cgc_wide_t *a)
{
    (void)cells;
    (void)index;
    (void)a;
}

#endif
