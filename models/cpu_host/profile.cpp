#include "dlavp/models/cpu_host/profile.h"

#include <algorithm>

#include "dlavp/models/cpu_host/elf_image.h"
#include "dlavp/models/cpu_host/hart/block_cache.h"

namespace dlavp::cpu_host {

std::vector<FunctionCost> by_function(const std::map<std::uint64_t, CodeCost>& costs, const ElfImage& firmware) {
    std::map<const ElfImage::Symbol*, CodeCost> sums;
    for (const auto& [address, cost] : costs) {
        CodeCost& sum = sums[firmware.symbol_at(address)];
        sum.instructions += cost.instructions;
        sum.cycles += cost.cycles;
    }
    std::vector<FunctionCost> functions;
    for (const auto& [symbol, sum] : sums) {
        if (sum.instructions == 0) continue;
        functions.push_back(
            {symbol != nullptr ? symbol->readable_name() : "(no symbol)", sum.instructions, sum.cycles});
    }
    std::stable_sort(functions.begin(), functions.end(),
                     [](const FunctionCost& a, const FunctionCost& b) { return a.cycles > b.cycles; });
    return functions;
}

}  // namespace dlavp::cpu_host
