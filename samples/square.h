/* The answer that the matrix-product samples check against. */
#pragma once

#include "sample.h"

enum { SQUARE_MODULUS = 7 };

/* Whether `product` is the square of the matrix that fill_modulo makes with SQUARE_MODULUS. */
static inline bool is_square_of_fill(const float *product, size_t side) {
    /* An entry depends only on its row and column modulo SQUARE_MODULUS. */
    size_t entries[SQUARE_MODULUS][SQUARE_MODULUS] = {};
    for (size_t row = 0; row < SQUARE_MODULUS; row++)
        for (size_t column = 0; column < SQUARE_MODULUS; column++)
            for (size_t k = 0; k < side; k++)
                entries[row][column] +=
                    (row * side + k) % SQUARE_MODULUS * ((k * side + column) % SQUARE_MODULUS);
    return ends_with(product, side * side, [&](size_t i) {
        return entries[i / side % SQUARE_MODULUS][i % side % SQUARE_MODULUS];
    });
}
