#include "dlavp/platform/traces/replay/checks.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>

#include "dlavp/models/nvdla/arch/pipeline_name.h"
#include "dlavp/models/nvdla/core/layer.h"
#include "dlavp/models/nvdla/core/output_element.h"

namespace dlavp::platform {
namespace {

std::string name_checked_byte(const arch::Config& config, std::span<const arch::Job> jobs, arch::Location at) {
    for (std::size_t i = jobs.size(); i-- > 0;) {
        if (const auto element = core::name_output_element(config, jobs[i], at)) {
            return fmt::format("{} of layer {} ({})", *element, i, arch::pipeline_name(jobs[i].pipeline));
        }
    }
    return "in no layer's output cube";
}

}  // namespace

std::uint32_t range_crc(dram::Storage& memory, const TraceCommand& command) {
    constexpr std::uint64_t piece_bytes = 1 << 16;
    Bytes piece;
    uLong crc = 0;
    for (std::uint64_t done = 0; done < command.size; done += piece.size()) {
        piece.resize(std::min(piece_bytes, command.size - done));
        memory.read(command.at.address + done, piece);
        crc = crc32_z(crc, piece.data(), piece.size());
    }
    return static_cast<std::uint32_t>(crc);
}

std::optional<std::string> first_difference(dram::Storage& memory, const TraceCommand& command,
                                            const DataFile& expected, const arch::Config& config,
                                            std::span<const arch::Job> jobs) {
    for (const DataRun& run : expected) {
        const auto wanted = run.within(command.size);
        if (wanted.empty()) continue;
        Bytes found(wanted.size());
        memory.read(command.at.address + run.offset, found);
        const auto [ours, theirs] = std::mismatch(found.begin(), found.end(), wanted.begin());
        if (ours == found.end()) continue;
        const arch::Location at = command.at + run.offset + static_cast<std::uint64_t>(ours - found.begin());
        return fmt::format("the first difference is {}, at {:#x}: {:#04x} where {} has {:#04x}",
                           name_checked_byte(config, jobs, at), at.address, *ours, command.file, *theirs);
    }
    return std::nullopt;
}

}  // namespace dlavp::platform
