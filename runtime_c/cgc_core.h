/* The cgcompile runtime: the constant structs that describe a model.
 *
 * A generated NAME.c defines the CGC_ switches and the cgc_ integer types, and then includes these files. All that
 * they define is static, so differently configured models link into one program.
 *
 * SPDX-License-Identifier: MIT-0
 */
#ifndef CGC_CORE_H
#define CGC_CORE_H

#if CGC_GENERATED_FOR != 2
#error "This runtime does not match the generated code. Generate the model again."
#endif

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* On AVR a plain const object is copied to RAM. __flash reaches the first 64 KB only; __memx reaches all. */
#if !defined(__AVR__)
#define CGC_ROM
#elif defined(__STRICT_ANSI__) || !defined(__FLASH)
#error "On AVR the tables stay in program memory, which needs -std=gnu99 or later."
#elif defined(__AVR_HAVE_ELPM__)
#define CGC_ROM __memx
/* A __memx read is a call that overwrites argument registers. With this optimisation on, avr-gcc 5.4 makes that
 * call while it sets up a float multiply, and so computes b * b for a * b. */
#if !defined(__clang__)
#pragma GCC optimize("no-tree-ter")
#endif
#else
#define CGC_ROM __flash
#endif

/* The linker puts program-memory data first, and PROGMEM reaches only the first 64 KB. So that our tables cannot push
 * the firmware's out of reach, they stand among the code. avr-gcc keeps only what follows ".rodata" in the section name
 * of a __memx array, so the section that we mean follows that as a directive of its own. */
#if defined(__AVR_HAVE_ELPM__) && !defined(__clang__)
#define CGC_TABLE __attribute__((section(".rodata\n\t.section .text.cgc_tables"), aligned(2))) CGC_ROM
#else
#define CGC_TABLE CGC_ROM
#endif

/* The stack bound counts one frame for each of these functions, so they must not be merged. */
#if defined(__GNUC__)
#define CGC_APART __attribute__((noinline, unused)) static
#define CGC_INLINE __attribute__((always_inline)) static inline
#else
#define CGC_APART static
#define CGC_INLINE static inline
#endif

#if CGC_UNROLLED && defined(__OPTIMIZE__) && !defined(__clang__) && (__GNUC__ >= 8)
#define CGC_UNROLL _Pragma("GCC unroll 200")
#else
#define CGC_UNROLL
#endif

#define CGC_OK 0U
#define CGC_IMPOSSIBLE 1U
#define CGC_BAD_EVIDENCE 2U

/* Registers are the walker's small integers. The first is always zero. A variable's register holds zero while the
 * variable is free, and otherwise one more than its state. The rest are the counters of the enclosing loops. */
#define CGC_FIRST_VARIABLE 1U

#define CGC_REQUIRED 1U /* always observed */
#define CGC_INDEXED 2U  /* its register holds the state itself, which indexes tables */
#define CGC_SOFT 4U
#define CGC_OUTPUT 8U

/* A variable that the header names. States that can never occur are left out of the tables. */
typedef struct {
    cgc_place_t origin;    /* where its kept states are listed, if any are left out */
    cgc_place_t posterior; /* where its states start in a result */
    cgc_state_t states;
    cgc_state_t kept;
    uint8_t flags;
} cgc_variable_t;

/* The cells of a row that lie between its leading and its trailing zeros. */
typedef struct {
    uint32_t start;
    uint16_t first;
    uint16_t count;
} cgc_band_t;

typedef struct {
    const CGC_ROM cgc_entry_t *values;
#if CGC_PACKING >= 1
    const CGC_ROM void *codes; /* if not NULL, each cell's place in values */
#endif
#if CGC_PACKING >= 2
    const CGC_ROM void *rows;        /* if not NULL, each row's number among the distinct rows */
    const CGC_ROM cgc_band_t *bands; /* if not NULL, one for each distinct row */
    uint16_t columns;
    uint8_t shift; /* with rows, an index is (row << shift) | column */
    uint8_t row_bytes;
#endif
#if CGC_PACKING >= 1
    uint8_t code_bytes;
#endif
} cgc_table_t;

/* What one step along an axis adds to the index of the result and of the two inputs. */
typedef struct {
    cgc_slot_t slot; /* the register that fixes or narrows it */
    cgc_state_t count;
    cgc_stride_t stride[3];
} cgc_axis_t;

#define CGC_SUM 0U   /* for its loops: result += input * input */
#define CGC_MAX 1U   /* the same, keeping the largest */
#define CGC_CLEAR 2U /* nothing but the clearing that any node can do first */
#define CGC_LOOP 3U  /* run the children for each state of its one axis */
#define CGC_PICK 4U  /* fix its one axis to the state with the highest score */

typedef struct cgc_node {
    const CGC_ROM struct cgc_node *child;
    const CGC_ROM struct cgc_node *next;
    const CGC_ROM cgc_axis_t *axes;      /* the fixed axes, then the loops from the innermost out */
    const CGC_ROM cgc_table_t *table[2]; /* an input with no table is in the workspace */
    cgc_index_t base[3];                 /* of the result and the two inputs */
    cgc_index_t clear;                   /* cells of the result to set to zero first */
    uint8_t kind;
    uint8_t fixed;
    uint8_t loops;
} cgc_node_t;

/* A statement's loop once the evidence has narrowed its nest. */
typedef struct {
    size_t count;
    size_t done;
    size_t stride[3];
} cgc_span_t;

#if CGC_PACKING >= 1
CGC_INLINE size_t cgc_number_at(const CGC_ROM void *array, uint8_t bytes, size_t index)
{
    size_t number;
    if (bytes == 1U) {
        number = ((const CGC_ROM uint8_t *)array)[index];
    } else if (bytes == 2U) {
        number = ((const CGC_ROM uint16_t *)array)[index];
    } else {
        number = (size_t)((const CGC_ROM uint32_t *)array)[index];
    }
    return number;
}
#endif

static inline cgc_entry_t cgc_entry_at(const CGC_ROM cgc_table_t *table, size_t index)
{
    size_t at = index;
    bool stored = true;
    cgc_entry_t entry = (cgc_entry_t)0;
#if CGC_PACKING >= 2
    if (table->rows != NULL) {
        const size_t row = cgc_number_at(table->rows, table->row_bytes, index >> table->shift);
        const size_t column = index & (((size_t)1U << table->shift) - 1U);
        if (table->bands == NULL) {
            at = (row * table->columns) + column;
        } else {
            const size_t inside = column - table->bands[row].first; /* wraps to a large number before the band */
            stored = inside < table->bands[row].count;
            at = (size_t)table->bands[row].start + inside;
        }
    }
#endif
    if (stored) {
#if CGC_PACKING >= 1
        if (table->codes != NULL) {
            at = cgc_number_at(table->codes, table->code_bytes, at);
        }
#endif
        entry = table->values[at];
    }
    return entry;
}

#endif
