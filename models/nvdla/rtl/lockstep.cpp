#include "dlavp/models/nvdla/rtl/lockstep.h"

#include <fmt/core.h>

#include "dlavp/models/nvdla/core/output_element.h"
#include "dlavp/models/nvdla/rtl/layers.h"
#include "dlavp/support/files.h"

namespace dlavp::rtl {

std::optional<std::string> find_divergence(const arch::Config& config, const arch::Job& job, datapath::Memory& memory,
                                           Overlay& written) {
    std::optional<std::string> found;
    Bytes model;
    Bytes design;
    for_each_output_line(config, job, [&](arch::Location line, std::uint64_t bytes) {
        if (found) return;
        model.resize(bytes);
        design.resize(bytes);
        memory.read(line, model);
        written.read(line, design);
        for (std::uint64_t i = 0; i < bytes && !found; ++i) {
            const bool stored = written.is_written(line + i);
            if (stored && model[i] == design[i]) continue;
            found = fmt::format("the first difference is {} at {:#x}: the model has {:#04x}, and the RTL {}",
                                core::name_output_element(config, job, line + i).value_or("a byte"), line.address + i,
                                model[i], stored ? fmt::format("{:#04x}", design[i]) : "wrote nothing");
        }
    });
    for_each_output_line(config, job, [&](arch::Location line, std::uint64_t bytes) { written.forget(line, bytes); });
    written.for_each_written([&](arch::Location at, std::span<const std::uint8_t>) {
        if (!found) found = fmt::format("the RTL wrote to {:#x}, outside the layer's output", at.address);
    });
    return found;
}

}  // namespace dlavp::rtl
