#pragma once

#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/arch/registers.h"

// From an engine's operation to the values of its registers, for either register map. Group pointers and enables are
// the caller's. Registers that the operation does not depend on are left out.
namespace dlavp::driver {

class Settings {
public:
    /// Enough for a look-up table, the longest.
    static constexpr uint32_t capacity = 340;

    template <typename... Values>
    [[gnu::always_inline]] void add(Values... values) {
        arch::RegisterValue* next = values_ + count_;
        count_ += sizeof...(values);
        ((*next++ = values), ...);
    }
    void clear() { count_ = 0; }
    const arch::RegisterValue* begin() const { return values_; }
    const arch::RegisterValue* end() const { return values_ + count_; }

private:
    uint32_t count_ = 0;
    arch::RegisterValue values_[capacity];
};

/// `fed` by the engine before, or `feeds` the one after, without going through memory.
struct Joints {
    bool fed = false;
    bool feeds = false;
};

/// Whether SDP_RDMA takes part.
constexpr bool needs_reader(const arch::Sdp& sdp, Joints joints) {
    return !joints.fed || sdp.bs.stream.enabled || sdp.bn.stream.enabled || sdp.ew.stream.enabled;
}

/// Whether the register's value may follow from calibration: a scale, an offset, a shift or a pad value.
bool holds_constants(arch::Register reg);

/// With batches, give it SDP's `output`: CACC pairs the positions that share a beat there. Otherwise it is taken as
/// packed.
void encode(const arch::Config& config, const arch::Convolution& conv, Settings& settings,
            const arch::Cube* output = nullptr);
/// Without its table, as is CDP's.
void encode(const arch::Sdp& sdp, Joints joints, Settings& settings);
void encode(const arch::Pdp& pdp, Joints joints, Settings& settings);
void encode(const arch::Cdp& cdp, Settings& settings);
void encode(const arch::Rubik& rubik, Settings& settings);
/// Queues the transfers, which a launch then starts.
void encode(const arch::Bdma& bdma, Settings& settings);
/// For SDP or CDP, which must be idle: both register groups share the table.
void encode(const arch::Lut& lut, arch::Unit unit, Settings& settings);

}  // namespace dlavp::driver
