#include "dlavp/models/nvdla/datapath/ceiling.h"

#include <algorithm>
#include <ctime>

#include "dlavp/models/nvdla/datapath/simd/kernels.h"

namespace dlavp::datapath {
namespace {

double thread_seconds() {
    timespec now{};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) * 1e-9;
}

}  // namespace

Ceiling measure_ceiling() {
    const simd::KernelTable* kernels = simd::best_kernels();
    if (!kernels) return {};
    Ceiling ceiling{kernels->instruction_set};
    for (int run = 0; run < 100; ++run) {
        const double start = thread_seconds();
        const auto done = static_cast<double>(kernels->multiply_in_registers(500'000));
        ceiling.multiply_adds_per_second =
            std::max(ceiling.multiply_adds_per_second, done / (thread_seconds() - start));
    }
    return ceiling;
}

}  // namespace dlavp::datapath
