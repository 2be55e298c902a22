#include "dlavp/firmware/loadable/host/nvidia_driver.h"

#include <algorithm>
#include <set>
#include <span>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/support/table.h"

namespace dlavp::loadable {
namespace {

/// Their descriptor has one source for both of a stage's units, and one activation.
bool needs_refinement(const arch::SdpStage& stage) {
    const auto differs = [&](const arch::SdpUnit& unit) {
        return unit.enabled && unit.from_memory != stage.stream.enabled;
    };
    return stage.enabled &&
           (differs(stage.alu) || differs(stage.mul) || (stage.prelu && (stage.relu || stage.use_lut)));
}

const char* refinement_obstacle(const arch::Job& job) {
    const arch::Convolution& conv = job.conv;
    const arch::Sdp& sdp = job.sdp;
    const arch::Pdp& pdp = job.pdp;
    const arch::Rubik& rubik = job.rubik;
    const bool pads_in_fetch = (conv.from_image || conv.winograd) && conv.padding != arch::Padding{};
    const arch::Pair reciprocal{usual_reciprocal(pdp.precision, pdp.kernel.x),
                                usual_reciprocal(pdp.precision, pdp.kernel.y)};
    const bool contracts = job.pipeline == arch::Pipeline::rubik && rubik.mode == arch::RubikMode::contract;
    if (needs_refinement(sdp.bs) || needs_refinement(sdp.bn) || needs_refinement(sdp.ew)) {
        return "has an SDP stage with two sources of operands, or two activations";
    }
    if (job.has_pdp() && pdp.method == arch::PoolMethod::average && pdp.reciprocal != reciprocal) {
        return "scales an average by other than its window's size";
    }
    const bool other =
        (pads_in_fetch && conv.fetch_pad_value != conv.pad_value) || conv.image.x_offset != 0 ||
        sdp.precision != usual_precision(sdp.input_precision, sdp.output_precision) ||
        (contracts && arch::Pair{rubik.contract_stride_0, rubik.contract_stride_1} != usual_contract_strides(rubik)) ||
        conv.nan_to_zero || sdp.nan_to_zero || pdp.nan_to_zero || job.cdp.nan_to_zero;
    return other ? "sets a register field that only our extensions reach" : nullptr;
}

const char* pooling_obstacle(const arch::Pdp& pdp) {
    if (std::max(pdp.stride.x, pdp.stride.y) > longest_nvidia_pool_stride) return "has a pooling stride above 8";
    if (pdp.strips > 64) return "pools in more than 64 strips";
    const bool pads = std::ranges::any_of(pdp.pad_values, [](auto value) { return value != 0; });
    return pads && pdp.precision == arch::Precision::fp16 ? "pads an fp16 pooling with other than zero" : nullptr;
}

const char* bdma_obstacle(const arch::Bdma& bdma) {
    for (const arch::BdmaTransfer& transfer : std::span(bdma.transfers, bdma.count)) {
        if (std::max(transfer.lines, transfer.surfaces) > 8192) return "copies more than 8,192 lines or surfaces";
        for (const arch::BdmaSide& side : {transfer.source, transfer.destination}) {
            if (side.line_stride < transfer.line_bytes || side.surface_stride < side.line_stride * transfer.lines) {
                return "copies with a stride that is shorter than a line or a surface";
            }
        }
    }
    return nullptr;
}

/// Their runtime binds each input and output to a whole memory entry.
bool binds_whole_entries(const Loadable& loadable) {
    std::set<std::size_t> taken;
    const auto all_bind = [&](const std::vector<Buffer>& buffers, Region::Use use) {
        return std::ranges::all_of(buffers, [&](const Buffer& buffer) {
            const std::size_t region = region_of(buffer.at);
            return loadable.program.regions[region].use == use && taken.insert(region).second;
        });
    };
    return all_bind(loadable.input_buffers, Region::Use::input) &&
           all_bind(loadable.output_buffers, Region::Use::output);
}

}  // namespace

bool has_unpacked_batch(const arch::Config& config, const arch::Job& job) {
    if (!config.older_design || !job.has_conv() || job.conv.batches == 1 || job.conv.output.width == 1) return false;
    const arch::Cube& output = job.sdp.output;
    const arch::Cube packed = arch::packed_cube(config, job.conv.precision, job.conv.output);
    const std::uint64_t differences =
        output.at.address | (output.line_stride ^ packed.line_stride) | (output.surface_stride ^ packed.surface_stride);
    return (differences & config.memory_atom) != 0;
}

const char* obstacle_for_nvidia(const arch::Config& config, const arch::Job& job) {
    if (has_any_packing(config) || config.depthwise_macs != 0) return "is for engines that NVIDIA's hardware lacks";
    if (const char* obstacle = refinement_obstacle(job)) return obstacle;
    if (has_unpacked_batch(config, job)) return "has a batch whose output that driver would describe wrongly to CACC";
    const bool moves = job.pipeline == arch::Pipeline::bdma || job.pipeline == arch::Pipeline::rubik;
    if (!config.older_design && (moves || (job.has_conv() && job.conv.weights.compressed))) {
        return "uses BDMA, RUBIK or compressed weights, which that driver allows only on nv_full";
    }
    if (job.pipeline == arch::Pipeline::bdma) return bdma_obstacle(job.bdma);
    if (job.pipeline == arch::Pipeline::rubik && job.rubik.mode == arch::RubikMode::merge) {
        return job.rubik.input_plane_stride == 0 ? "merges planes with a stride of 0" : nullptr;
    }
    return job.has_pdp() ? pooling_obstacle(job.pdp) : nullptr;
}

std::string obstacle_for_nvidia(const Loadable& loadable) {
    const Program& program = loadable.program;
    if (program.cores > 1) return "it is for several cores";
    if (program.config.memory_atom != 8 && program.config.memory_atom != 32) {
        return "that driver knows only memory atoms of 8 and 32 bytes";
    }
    for (const Stage& stage : program.stages) {
        for (const Task& task : stage) {
            if (!task.steps.empty()) return printable(task.steps.front().name) + " is a host operator";
            for (const HardwareLayer& layer : task.layers) {
                const char* obstacle = obstacle_for_nvidia(program.config, layer.job);
                if (obstacle != nullptr) return printable(layer.name) + " " + obstacle;
            }
        }
    }
    const auto in_sram = [](const Region& region) { return region.at.ram == arch::Ram::sram; };
    if (std::ranges::any_of(program.regions, in_sram)) return "their runtime does not allocate SRAM";
    if (!binds_whole_entries(loadable)) return "an input or output has no memory entry of its own";
    if (!loadable.descriptors_at_offsets) return "";
    return "its descriptors lie at offsets in a memory entry, which that driver ignores; compile it again";
}

}  // namespace dlavp::loadable
