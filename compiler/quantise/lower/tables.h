#pragma once

#include <functional>

#include "dlavp/models/nvdla/arch/operation/lut.h"

namespace dlavp::compiler {

/// A function from what enters a look-up table to what should leave it.
struct TableTarget {
    std::function<double(double)> function{};
    /// These are the inputs that are expected.
    double low = 0;
    double high = 0;
    /// The result is multiplied by the input's root, as in LRN, so errors at small inputs matter less.
    bool times_root = false;
};

// The small table covers the inputs with room to spare, and the large one the part where the function bends most.
arch::Lut integer_tables(const TableTarget& target);
arch::Lut half_tables(const TableTarget& target);

/// Gives an entry for each int8 code.
arch::Lut code_table(const std::function<double(double)>& function);

}  // namespace dlavp::compiler
