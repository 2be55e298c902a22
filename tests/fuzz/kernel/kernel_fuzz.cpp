#include <cstdint>
#include <cstdlib>

#include "dlavp/compiler/frontend/kernel/kernel.h"

/// The kernels of scenarios/ make good seeds.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp::compiler;
    try {
        kernel::Kernel parsed = kernel::parse({reinterpret_cast<const char*>(data), size});
        // Filling large constants with random numbers would take all the time.
        for (auto& [index, extent] : parsed.sizes) {
            if (!parsed.constants.empty() && extent > 3) extent = 3;
        }
        kernel::to_graph(parsed);
    } catch (const kernel::Mistake& mistake) {
        if (mistake.at > size) std::abort();
    }
    return 0;
}
