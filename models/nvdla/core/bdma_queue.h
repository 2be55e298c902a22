#pragma once

#include <array>
#include <memory>

#include "dlavp/models/nvdla/core/layer.h"
#include "dlavp/models/nvdla/core/register_file.h"

namespace dlavp::core {

/// BDMA has slots in place of register groups: CFG_OP files a transfer, and a launch sends all that are filed.
class BdmaQueue {
public:
    BdmaQueue(const arch::Config& config, RegisterFile& file) : config_(config), file_(file) {}

    /// The rule that this write to BDMA would break, or null.
    const char* objection(arch::Register reg, std::uint32_t value) const;
    /// Call after a write to BDMA. Returns the layer that it launched, if any.
    std::unique_ptr<EnabledLayer> note_write(arch::Register reg, std::uint32_t value, Cycles now);
    void retire(std::uint32_t group);

private:
    std::uint32_t free_slots() const { return arch::Bdma::slots - filed_.count - launched_[0] - launched_[1]; }
    Programming snapshot(std::uint32_t group) const;
    void show_status();

    arch::Config config_;
    RegisterFile& file_;
    arch::Bdma filed_{};
    std::array<std::uint32_t, 2> launched_{};  ///< Each group has so many transfers.
};

}  // namespace dlavp::core
