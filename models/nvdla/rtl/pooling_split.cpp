#include "dlavp/models/nvdla/rtl/pooling_split.h"

#include <algorithm>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/datapath/datapath.h"

namespace dlavp::rtl {
namespace {

/// Below all that the job touches in DRAM if there is room, or else above.
arch::Cube scratch_cube(const arch::Config& config, const arch::Job& job) {
    arch::Cube cube = packed_cube(config, job.pdp.precision, job.pdp.input.size);
    std::uint64_t lowest = UINT64_MAX;
    std::uint64_t highest = 0;
    for_each_region(config, job, [&](arch::Role, const arch::Region& region) {
        if (region.at.ram != arch::Ram::dram) return;
        lowest = std::min(lowest, region.at.address);
        highest = std::max(highest, region.at.address + region.extent());
    });
    if (lowest < cube.batch_stride) cube.at.address = arch::align_up(highest, config.bus_bytes());
    return cube;
}

core::Programming pooling_registers(const core::Programming& fused, const arch::Pdp& pdp) {
    namespace reader = arch::reg::pdp_rdma;
    core::Programming registers;
    registers.add(arch::Unit::pdp, 0, fused.words(arch::Unit::pdp));
    registers.add(arch::Unit::pdp_rdma, 0, {});
    const std::pair<arch::Field, std::uint64_t> values[] = {
        {arch::reg::pdp::FLYING_MODE, 1},
        {reader::FLYING_MODE, 1},
        {reader::CUBE_IN_WIDTH, pdp.input.size.width},
        {reader::CUBE_IN_HEIGHT, pdp.input.size.height},
        {reader::CUBE_IN_CHANNEL, pdp.input.size.channels},
        {reader::SRC_RAM_TYPE, static_cast<std::uint64_t>(arch::Ram::dram)},
        {reader::SRC_BASE_ADDR_LOW, pdp.input.at.address},
        {reader::SRC_BASE_ADDR_HIGH, pdp.input.at.address >> 32},
        {reader::SRC_LINE_STRIDE, pdp.input.line_stride},
        {reader::SRC_SURFACE_STRIDE, pdp.input.surface_stride},
        {reader::INPUT_DATA, static_cast<std::uint64_t>(pdp.precision)},
        {reader::KERNEL_WIDTH, pdp.kernel.x},
        {reader::KERNEL_STRIDE_WIDTH, pdp.stride.x},
        {reader::PAD_WIDTH, pdp.padding.left}};
    for (const auto& [field, value] : values) registers.set(field, static_cast<std::uint32_t>(value));
    return registers;
}

}  // namespace

core::EnabledLayer split_off_pooling(const arch::Config& config, const core::EnabledLayer& fused,
                                     datapath::Memory& memory) {
    arch::Job feeder = fused.job;
    feeder.conv.buffer.reuse_data = feeder.conv.buffer.reuse_weights = false;
    core::EnabledLayer pooling = fused;
    pooling.job.pdp.input = feeder.sdp.output = scratch_cube(config, feeder);
    feeder.pipeline = fused.job.has_conv() ? arch::Pipeline::conv_sdp : arch::Pipeline::sdp;
    datapath::Datapath(config, memory).run(feeder);

    pooling.job.pipeline = arch::Pipeline::pdp;
    pooling.registers = pooling_registers(fused.registers, pooling.job.pdp);
    return pooling;
}

}  // namespace dlavp::rtl
