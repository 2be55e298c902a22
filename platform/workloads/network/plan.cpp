#include "dlavp/platform/workloads/network/plan.h"

#include <algorithm>
#include <numeric>

#include "dlavp/firmware/abi/heap_size.h"
#include "dlavp/platform/workloads/network/compatibility.h"
#include "dlavp/platform/workloads/network/layer_choices.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using loadable::Region;

/// The firmware's size is rounded up this far, so that small changes to it move no data to other DRAM rows.
constexpr std::uint32_t firmware_granule = 256 << 10;

std::uint64_t heap_for(const loadable::Program& program) {
    std::uint64_t bytes = abi::heap_per_instance + abi::heap_per_stage * program.stages.size();
    for_each_task(program, [&](const loadable::Task& task) {
        for (const loadable::HardwareLayer& layer : task.layers) {
            const arch::Job& job = layer.job;
            const bool has_lut = job.pipeline == arch::Pipeline::cdp || job.sdp.ew.use_lut;
            bytes += abi::heap_per_layer + (has_lut ? abi::heap_per_lut : 0);
        }
        for (const loadable::HostStep& step : task.steps) {
            bytes += abi::heap_per_step + abi::heap_per_step_input * step.inputs.size();
        }
    });
    return bytes;
}

/// With a link, a second instance on the same cores lets copies overlap with computation.
std::size_t instances_per_group(const SocSpec& spec, const loadable::Loadable& loadable) {
    const auto in_sram = [](const loadable::Buffer& buffer) { return buffer.at.ram == arch::Ram::sram; };
    const bool shares_buffers =
        std::ranges::any_of(loadable.input_buffers, in_sram) || std::ranges::any_of(loadable.output_buffers, in_sram);
    return spec.link && !shares_buffers ? 2 : 1;
}

class Planner {
public:
    Planner(const SocSpec& spec, std::uint64_t firmware_end)
        : spec_(spec), dram_end_(arch::align_up(firmware_end, firmware_granule)) {}

    void add(const NetworkJob& workload) {
        const loadable::Loadable& loadable = *workload.loadable;
        check_compatible(loadable, spec_.config);
        if (workload.samples > UINT32_MAX) refuse(loadable.name, "there are more than 2^32 samples; set a limit");
        const std::vector<std::uint32_t> cores = claim_cores(workload);
        plan_.files.push_back(allocate(arch::Ram::dram, loadable.bytes.size()));

        const std::size_t first = plan_.instances.size();
        const std::size_t share = loadable.program.cores;
        const std::size_t groups = cores.size() / share;
        for (std::size_t i = 0; i < groups * instances_per_group(spec_, loadable); ++i) {
            const auto group = cores.begin() + static_cast<std::ptrdiff_t>(i % groups * share);
            Instance instance{plan_.files.size() - 1, {group, group + static_cast<std::ptrdiff_t>(share)}};
            for (std::size_t r = 0; r < loadable.program.regions.size(); ++r) {
                const Region& region = loadable.program.regions[r];
                // Constants are shared by all, and SRAM by the instances that take turns on the same cores.
                const std::size_t owner = region.use == Region::Use::constant ? 0
                                          : region.at.ram == arch::Ram::sram  ? i % groups
                                                                              : i;
                instance.regions.push_back(owner == i ? place(loadable, r) : plan_.instances[first + owner].regions[r]);
            }
            plan_.instances.push_back(std::move(instance));
            plan_.heap_bytes += heap_for(loadable.program) * abi::heap_scale(facts(spec_.host.isa).register_bytes);
            records_ += sizeof(dlavp_workload) + sizeof(dlavp_instance) +
                        sizeof(std::uint32_t) * loadable.program.regions.size() +
                        sizeof(dlavp_range) * ranges_to_copy(loadable.program);
        }
        check_room(loadable.name, groups);
    }

    Plan finish() {
        plan_.heap = allocate(arch::Ram::dram, plan_.heap_bytes);
        plan_.boot_block = allocate(arch::Ram::dram, records_);
        return std::move(plan_);
    }

private:
    static std::size_t ranges_to_copy(const loadable::Program& program) {
        std::size_t count = 0;
        for (const auto* tensors : {&program.inputs, &program.outputs}) {
            for (const loadable::StoredTensor& tensor : *tensors) count += tensor.views.size() + 1;
        }
        return count;
    }

    std::vector<std::uint32_t> claim_cores(const NetworkJob& workload) {
        const loadable::Loadable& loadable = *workload.loadable;
        std::vector<std::uint32_t> cores = workload.cores;
        if (cores.empty()) {
            cores.resize(spec_.cores);
            std::iota(cores.begin(), cores.end(), 0);
        }
        for (const std::uint32_t core : cores) {
            if (core >= spec_.cores) {
                refuse(loadable.name, "it is to run on core {}, but the cores are 0 to {}; raise platform.nvdla.cores",
                       core, spec_.cores - 1);
            }
            if ((claimed_ >> core & 1) != 0) {
                refuse(loadable.name, "core {} is given out twice; give each workload cores of its own", core);
            }
            claimed_ |= 1U << core;
        }
        if (cores.size() < loadable.program.cores) {
            refuse(loadable.name,
                   "it was compiled for {} cores, but has {}; raise platform.nvdla.cores, or compile it again",
                   loadable.program.cores, cores.size());
        }
        return cores;
    }

    std::uint64_t allocate(arch::Ram ram, std::uint64_t bytes) {
        std::uint64_t& end = ram == arch::Ram::sram ? sram_end_ : dram_end_;
        const std::uint64_t start = arch::align_up(end, loadable::region_alignment);
        end = start + bytes;
        return start;
    }

    std::uint64_t place(const loadable::Loadable& loadable, std::size_t index) {
        const Region& region = loadable.program.regions[index];
        const bool in_dram = region.at.ram == arch::Ram::dram;
        const auto fill = std::ranges::lower_bound(loadable.fills, index, {}, &loadable::Fill::region);
        const auto end = std::ranges::upper_bound(loadable.fills, index, {}, &loadable::Fill::region);
        // Constants can stay where they lie in the file.
        if (in_dram && region.use == Region::Use::constant && end - fill == 1 && fill->bytes == region.size &&
            fill->file_offset % loadable::region_alignment == 0) {
            return plan_.files.back() + fill->file_offset;
        }
        // The engines read whole atoms, which takes them past the end of some of NVIDIA's entries.
        return allocate(region.at.ram, region.size + (in_dram ? loadable::region_alignment : 0));
    }

    void check_room(const std::string& name, std::size_t groups) const {
        const std::string copies = groups > 1 ? fmt::format(" for {} inferences at a time", groups) : "";
        const std::uint64_t sram = sram_end_ - DLAVP_SRAM_BASE;
        if (sram > spec_.sram.size) {
            refuse(name,
                   "it needs {} of SRAM{}, and the platform has {}; raise platform.sram.size, or compile it again",
                   size_text(sram), copies, size_text(spec_.sram.size));
        }
        const std::uint64_t dram =
            dram_end_ - DLAVP_DRAM_BASE + plan_.heap_bytes + records_ + 2 * loadable::region_alignment;
        if (dram > host_dram_bytes(spec_)) {
            refuse(name,
                   "the network is too large for the memory: with the firmware it needs {} of DRAM{}, and the host "
                   "reaches {}; raise platform.dram.size, up to 2 GiB",
                   size_text(dram), copies, size_text(host_dram_bytes(spec_)));
        }
    }

    const SocSpec& spec_;
    Plan plan_;
    std::uint64_t dram_end_;
    std::uint64_t sram_end_ = DLAVP_SRAM_BASE;
    std::uint64_t records_ = sizeof(dlavp_boot);
    std::uint32_t claimed_ = 0;
};

}  // namespace

Plan make_plan(const SocSpec& spec, std::span<const NetworkJob> workloads, const cpu_host::ElfImage& firmware) {
    check_layer_choices(spec.cosimulation, workloads);
    Planner planner(spec, firmware.end());
    for (const NetworkJob& workload : workloads) planner.add(workload);
    return planner.finish();
}

std::uint64_t period_in_host_cycles(const SocSpec& spec, const NetworkJob& workload) {
    return spec.host.clock.cycles(workload.period);
}

}  // namespace dlavp::platform
