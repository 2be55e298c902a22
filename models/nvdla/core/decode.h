#pragma once

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/core/programming.h"

// From registers to descriptors. Registers that a mode leaves unused are not read, so junk in them does no harm. The
// results may be illegal.

namespace dlavp::core {

arch::Convolution decode_convolution(const arch::Config& config, const Programming& registers);
/// `tables` supplies the entries of the look-up tables.
arch::Sdp decode_sdp(const arch::Config& config, const Programming& registers, const arch::Lut& tables);
arch::Pdp decode_pdp(const arch::Config& config, const Programming& registers);
arch::Cdp decode_cdp(const arch::Config& config, const Programming& registers, const arch::Lut& tables);
arch::Rubik decode_rubik(const arch::Config& config, const Programming& registers);
arch::BdmaTransfer decode_bdma(const arch::Config& config, const Programming& registers);

/// Registers, read as the types that descriptors use.
struct FieldReader {
    const arch::Config& config;
    const Programming& registers;

    std::uint32_t operator()(arch::Field field) const { return registers.get(field); }
    template <typename Value>
    Value as(arch::Field field) const {
        return registers.get<Value>(field);
    }
    bool flag(arch::Field field) const { return registers.flag(field); }

    std::uint64_t address(arch::Field low, arch::Field high) const {
        return (config.address_bits > 32 ? registers.get<std::uint64_t>(high) << 32 : 0) | registers.get(low);
    }
    arch::Location location(arch::Field ram, arch::Field low, arch::Field high) const {
        return {as<arch::Ram>(ram), address(low, high)};
    }
    arch::Size size(arch::Field width, arch::Field height, arch::Field channels) const {
        return {registers.get(width), registers.get(height), registers.get(channels)};
    }
    arch::Pair pair(arch::Field x, arch::Field y) const { return {registers.get(x), registers.get(y)}; }
    arch::Converter converter(arch::Field offset, arch::Field scale, arch::Field shift) const {
        return {as<std::int32_t>(offset), as<std::int16_t>(scale), registers.get(shift)};
    }
};

}  // namespace dlavp::core
