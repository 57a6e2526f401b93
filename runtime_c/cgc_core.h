/* The cgcompile runtime: the macros and constants that all its parts share.
 *
 * A generated NAME.c defines the CGC_ switches and the cgc_ types, and then includes these files. All that they
 * define is static, so differently configured models link into one program.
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

/* The plan adds up the measured size, stack frame and time of each routine that is CGC_APART. For that to hold, the
 * compiler must neither merge such a routine with its callers nor fit it to their arguments. */
#if defined(__clang__)
#define CGC_APART __attribute__((noinline, unused)) static
#elif defined(__GNUC__) && (__GNUC__ >= 8)
#define CGC_APART __attribute__((noipa, unused)) static
#elif defined(__GNUC__)
#define CGC_APART __attribute__((noinline, noclone, unused)) static
#else
#define CGC_APART static
#endif

#if defined(__GNUC__)
#define CGC_INLINE __attribute__((always_inline)) static inline
#else
#define CGC_INLINE static inline
#endif

/* On a chip these routines are apart too. A desktop has no such plan, and gains from fitting them to the model. */
#if CGC_ON_CHIP
#define CGC_ROUTINE CGC_APART
#else
#define CGC_ROUTINE CGC_INLINE
#endif

/* From -O2, clang unrolls loops, even those whose count it has from a caller. It then needs several times the stack. */
#if defined(__clang__) && CGC_ON_CHIP
#define CGC_ROLLED _Pragma("nounroll")
#else
#define CGC_ROLLED
#endif

#if CGC_UNROLLED && defined(__OPTIMIZE__) && !defined(__clang__) && (__GNUC__ >= 8)
#define CGC_UNROLL _Pragma("GCC unroll 200")
#else
#define CGC_UNROLL CGC_ROLLED
#endif

/* A test can define this to count the multiply-adds. */
#ifdef CGC_COUNT
#define CGC_COUNTING 1
#else
#define CGC_COUNTING 0
#define CGC_COUNT(operations)
#endif

#define CGC_OK 0U
#define CGC_IMPOSSIBLE 1U
#define CGC_BAD_EVIDENCE 2U

/* Registers are small integers in the workspace. The first is always zero. A variable's register holds zero while the
 * variable is free, and otherwise one more than its state. After those come the steps of any rescaling,
 * the digits of the walker's odometer, and then the counters of the loops around a statement. */
#define CGC_FIRST_VARIABLE 1U

/* The flags of a variable. */
#define CGC_REQUIRED 1U /* always observed */
#define CGC_INDEXED 2U  /* its register holds the state itself, which indexes tables */
#define CGC_SOFT 4U
#define CGC_OUTPUT 8U
#define CGC_DROPS 16U   /* some of its states can never occur, and are left out */
#define CGC_SENSOR 32U  /* a soft input whose likelihoods are the densities of a reading */
#define CGC_MUST_READ 64U /* a sensor that is required */

/* The kinds of node struct. Those before CGC_CLEAR are statements. A row of one is a run of its innermost loop. */
#define CGC_SUM 0U    /* each row is a sum of products, in any arithmetic and from any tables */
#define CGC_MAX 1U    /* each row is the largest of some products, likewise */
#define CGC_DOT 2U    /* a sum in the processor's own floats, whose second input may have a palette */
#define CGC_SCALE 3U  /* a sum in which each row stays on one element of the second input, which may be packed */
#define CGC_CLEAR 4U  /* nothing but the clearing that any node struct can do first */
#define CGC_LOOP 5U   /* set the register base[0] to the first state that the register base[1] allows */
#define CGC_REPEAT 6U /* if that allows another, step base[0] and go back by base[2] node structs */
#define CGC_PICK 7U   /* fix the register base[1] to the state with the highest score */
#define CGC_RESCALE 8U /* copy base[1] to base[0], scaled to the size in table base[2]. CGC_ADDS counts the steps */

/* The flags of a statement. The base of an input that is a table is that table's number. */
#define CGC_FIRST_TABLE 1U
#define CGC_SECOND_TABLE 2U
#define CGC_FIRST_PACKED 4U
#define CGC_SECOND_PACKED 8U
#define CGC_ADDS 16U /* a row goes into what its cell of the result holds, and does not replace it */

/* The states that an evidence code allows run from cgc_first up to cgc_end. */
CGC_INLINE size_t cgc_first(size_t code) { return (code == 0U) ? 0U : (code - 1U); }
CGC_INLINE size_t cgc_end(size_t code, size_t states) { return (code == 0U) ? states : code; }

/* Where a code's row starts in a table of gates: a row of ones, and then a single one amid zeros. */
CGC_INLINE size_t cgc_gate(size_t code, size_t states) { return (code == 0U) ? 0U : ((2U * states) - code); }

#endif
