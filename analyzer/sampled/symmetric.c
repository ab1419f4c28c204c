#include "analyzer/sampled/symmetric.h"

#include <math.h>

#include "common/alloc.h"

/* Four sums keep the processor's adders busy. */
static double dot(const double *a, const double *b, size_t count) {
    double sums[4] = {0};
    size_t i = 0;
    for (; i + 4 <= count; i += 4)
        for (size_t lane = 0; lane < 4; lane++)
            sums[lane] += a[i + lane] * b[i + lane];
    for (; i < count; i++)
        sums[0] += a[i] * b[i];
    return sums[0] + sums[1] + sums[2] + sums[3];
}

/* Cholesky: the lower triangle becomes L, where the matrix was L L'. */
static bool factor(double *matrix, size_t size) {
    for (size_t i = 0; i < size; i++) {
        double *row = matrix + i * size;
        for (size_t j = 0; j < i; j++)
            row[j] = (row[j] - dot(row, matrix + j * size, j)) / matrix[j * size + j];
        double square = row[i] - dot(row, row, i);
        if (!(square > 0))
            return false;
        row[i] = sqrt(square);
    }
    return true;
}

bool symmetric_invert(double *matrix, size_t size) {
    if (!factor(matrix, size))
        return false;
    /* Row j holds column j of L's inverse, so that every product runs along rows. */
    AUTO_FREE double *columns = NEW(double, size *size);
    for (size_t j = 0; j < size; j++) {
        double *column = columns + j * size;
        for (size_t i = j; i < size; i++)
            column[i] =
                ((i == j) - dot(matrix + i * size + j, column + j, i - j)) / matrix[i * size + i];
    }
    for (size_t i = 0; i < size; i++)
        for (size_t j = 0; j <= i; j++)
            matrix[i * size + j] = matrix[j * size + i] =
                dot(columns + i * size + i, columns + j * size + i, size - i);
    return true;
}
