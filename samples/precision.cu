/* Flaw: double precision for values that single precision holds exactly. Fix: float. */
#include "sample.h"

enum { COUNT = 1 << 20, STEPS = 8192, LAUNCHES = 40 };

template <typename Real> static int run(void) {
    Real *values;
    CHECK(cudaMalloc(&values, COUNT * sizeof(Real)));
    CHECK(cudaMemset(values, 0, COUNT * sizeof(Real)));

    double start = finished_ms();
    for (int i = 0; i < LAUNCHES; i++)
        count_up<Real><<<COUNT / BLOCK, BLOCK>>>(values, STEPS, 1); // site: fp64
    double elapsed = finished_ms() - start;

    bool correct = ends_with(values, COUNT, [](size_t) { return LAUNCHES * STEPS; });
    CHECK(cudaFree(values));
    return conclude(correct, elapsed);
}

int main(int argc, char **argv) {
    return is_fixed(argc, argv) ? run<float>() : run<double>();
}
