#include "dlavp/models/nvdla/core/agreement.h"

#include <fmt/core.h>

#include <span>
#include <utility>

#include "dlavp/models/nvdla/arch/operation/common.h"

namespace dlavp::core {
namespace {

namespace reg = arch::reg;

/// Two fields must be equal in any layer that has both their units. NVIDIA's driver writes every field below. It never
/// writes PDP_RDMA's FLYING_MODE, which the RTL ignores.
struct Agreement {
    arch::Field one{};
    arch::Field other{};
};

constexpr Agreement general_agreements[] = {
    {reg::cdma::CONV_MODE, reg::csc::CONV_MODE},
    {reg::cdma::CONV_MODE, reg::cmac_a::CONV_MODE},
    {reg::cdma::CONV_MODE, reg::cmac_b::CONV_MODE},
    {reg::cdma::CONV_MODE, reg::cacc::CONV_MODE},
    {reg::cdma::PROC_PRECISION, reg::csc::PROC_PRECISION},
    {reg::cdma::PROC_PRECISION, reg::cmac_a::PROC_PRECISION},
    {reg::cdma::PROC_PRECISION, reg::cmac_b::PROC_PRECISION},
    {reg::cdma::PROC_PRECISION, reg::cacc::PROC_PRECISION},
    {reg::cdma::DATAIN_FORMAT, reg::csc::DATAIN_FORMAT},
    {reg::cdma::DATA_REUSE, reg::csc::DATA_REUSE},
    {reg::cdma::WEIGHT_REUSE, reg::csc::WEIGHT_REUSE},
    {reg::cdma::SKIP_DATA_RLS, reg::csc::SKIP_DATA_RLS},
    {reg::cdma::SKIP_WEIGHT_RLS, reg::csc::SKIP_WEIGHT_RLS},
    {reg::cdma::BATCHES, reg::csc::BATCHES},
    {reg::cdma::BATCHES, reg::cacc::BATCHES},
    {reg::cdma::ENTRIES, reg::csc::ENTRIES},
    {reg::cdma::DATA_BANK, reg::csc::DATA_BANK},
    {reg::cdma::WEIGHT_BANK, reg::csc::WEIGHT_BANK},
    {reg::cdma::WEIGHT_FORMAT, reg::csc::WEIGHT_FORMAT},
    {reg::cdma::WEIGHT_KERNEL, reg::csc::WEIGHT_KERNEL},
    {reg::csc::DATAOUT_WIDTH, reg::cacc::DATAOUT_WIDTH},
    {reg::csc::DATAOUT_HEIGHT, reg::cacc::DATAOUT_HEIGHT},
    {reg::csc::DATAOUT_CHANNEL, reg::cacc::DATAOUT_CHANNEL},
    {reg::cacc::DATAOUT_WIDTH, reg::sdp::WIDTH},
    {reg::cacc::DATAOUT_HEIGHT, reg::sdp::HEIGHT},
    {reg::cacc::DATAOUT_CHANNEL, reg::sdp::CHANNEL},
    {reg::sdp_rdma::FLYING_MODE, reg::sdp::FLYING_MODE},
    {reg::sdp_rdma::WIDTH, reg::sdp::WIDTH},
    {reg::sdp_rdma::HEIGHT, reg::sdp::HEIGHT},
    {reg::sdp_rdma::CHANNEL, reg::sdp::CHANNEL},
    {reg::sdp_rdma::PROC_PRECISION, reg::sdp::PROC_PRECISION},
    {reg::sdp::WIDTH, reg::pdp::CUBE_IN_WIDTH},
    {reg::sdp::HEIGHT, reg::pdp::CUBE_IN_HEIGHT},
    {reg::sdp::CHANNEL, reg::pdp::CUBE_IN_CHANNEL},
    {reg::pdp_rdma::CUBE_IN_WIDTH, reg::pdp::CUBE_IN_WIDTH},
    {reg::pdp_rdma::CUBE_IN_HEIGHT, reg::pdp::CUBE_IN_HEIGHT},
    {reg::pdp_rdma::CUBE_IN_CHANNEL, reg::pdp::CUBE_IN_CHANNEL},
    {reg::pdp_rdma::INPUT_DATA, reg::pdp::INPUT_DATA},
    {reg::pdp_rdma::SPLIT_NUM, reg::pdp::SPLIT_NUM},
    {reg::cdp_rdma::INPUT_DATA, reg::cdp::INPUT_DATA_TYPE},
};

/// Only for feature data outside Winograd mode does CSC see the input as CDMA fetched it.
constexpr Agreement direct_agreements[] = {
    {reg::cdma::DATAIN_WIDTH, reg::csc::DATAIN_WIDTH_EXT},
    {reg::cdma::DATAIN_CHANNEL, reg::csc::DATAIN_CHANNEL_EXT},
};

constexpr Agreement height_agreements[] = {{reg::cdma::DATAIN_HEIGHT, reg::csc::DATAIN_HEIGHT_EXT}};

constexpr Agreement strip_agreements[] = {
    {reg::pdp_rdma::KERNEL_WIDTH, reg::pdp::KERNEL_WIDTH},
    {reg::pdp_rdma::KERNEL_STRIDE_WIDTH, reg::pdp::KERNEL_STRIDE_WIDTH},
    {reg::pdp_rdma::PARTIAL_WIDTH_IN_FIRST, reg::pdp::PARTIAL_WIDTH_IN_FIRST},
    {reg::pdp_rdma::PARTIAL_WIDTH_IN_LAST, reg::pdp::PARTIAL_WIDTH_IN_LAST},
};

constexpr Agreement middle_strip_agreements[] = {{reg::pdp_rdma::PARTIAL_WIDTH_IN_MID, reg::pdp::PARTIAL_WIDTH_IN_MID}};

std::optional<std::string> first_broken(const Programming& registers, std::span<const Agreement> agreements) {
    for (const auto& [one, other] : agreements) {
        if (!registers.has(one.reg.unit) || !registers.has(other.reg.unit)) continue;
        if (registers.get(one) == registers.get(other)) continue;
        return fmt::format("{}, but {}: the units of one pipeline must agree", registers.describe(one),
                           registers.describe(other));
    }
    return std::nullopt;
}

/// Two fields hold products of others.
std::optional<std::string> wrong_product(const Programming& r) {
    if (r.get<std::uint64_t>(reg::csc::DATAOUT_WIDTH) * r.get(reg::csc::DATAOUT_HEIGHT) != r.get(reg::csc::ATOMICS)) {
        return fmt::format("{}: it must be the output's width times its height, {} x {}", r.describe(reg::csc::ATOMICS),
                           r.get(reg::csc::DATAOUT_WIDTH), r.get(reg::csc::DATAOUT_HEIGHT));
    }
    const std::uint32_t bytes = r.get(reg::csc::WEIGHT_WIDTH_EXT) * r.get(reg::csc::WEIGHT_HEIGHT_EXT) *
                                r.get(reg::csc::WEIGHT_CHANNEL_EXT) *
                                arch::element_bytes(r.get<arch::Precision>(reg::csc::PROC_PRECISION));
    if (bytes == r.get(reg::cdma::BYTE_PER_KERNEL)) return std::nullopt;
    return fmt::format("{}, but the kernel that CSC.D_WEIGHT_SIZE_EXT_0 and _1 describe has {} bytes",
                       r.describe(reg::cdma::BYTE_PER_KERNEL), bytes);
}

/// With batches, the older design's CACC delivers together the two positions that SDP will write in one beat.
std::optional<std::string> wrong_pairing(const arch::Config& config, const Programming& r) {
    if (!config.older_design || !r.has(arch::Unit::sdp) || r.get(reg::cacc::BATCHES) == 1 ||
        r.get(reg::sdp::WIDTH) == 1) {
        return std::nullopt;
    }
    const std::uint32_t bytes =
        r.get(reg::sdp::CHANNEL) * arch::element_bytes(r.get<arch::Precision>(reg::cacc::PROC_PRECISION));
    const std::pair<Agreement, bool> places[] = {
        {{reg::cacc::DATAOUT_ADDR, reg::sdp::DST_BASE_ADDR_LOW}, true},
        {{reg::cacc::LINE_STRIDE, reg::sdp::DST_LINE_STRIDE}, r.get(reg::sdp::HEIGHT) > 1},
        {{reg::cacc::SURF_STRIDE, reg::sdp::DST_SURFACE_STRIDE}, bytes > config.memory_atom}};
    for (const auto& [fields, used] : places) {
        if (!used || ((r.get(fields.one) ^ r.get(fields.other)) & config.memory_atom) == 0) continue;
        return fmt::format(
            "{}, but {}: with batches CACC pairs positions as SDP writes them, so give it the same value",
            r.describe(fields.one), r.describe(fields.other));
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> find_disagreement(const arch::Config& config, const Programming& registers,
                                             bool inherits_slices) {
    auto found = first_broken(registers, general_agreements);
    if (!found && !registers.flag(reg::cdma::CONV_MODE)) {
        if (!registers.flag(reg::cdma::DATAIN_FORMAT)) found = first_broken(registers, direct_agreements);
        if (!found && !inherits_slices) found = first_broken(registers, height_agreements);
    }
    if (!found && registers.has(arch::Unit::csc)) found = wrong_product(registers);
    if (!found) found = wrong_pairing(config, registers);
    if (!found && registers.get(reg::pdp::SPLIT_NUM) > 1) found = first_broken(registers, strip_agreements);
    if (!found && registers.get(reg::pdp::SPLIT_NUM) > 2) found = first_broken(registers, middle_strip_agreements);
    return found;
}

}  // namespace dlavp::core
