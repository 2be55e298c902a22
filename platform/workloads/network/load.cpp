#include <algorithm>
#include <cstring>

#include "dlavp/platform/soc/boot_block.h"
#include "dlavp/platform/workloads/network/plan.h"
#include "dlavp/support/huge_pages.h"

namespace dlavp::platform {
namespace {

/// The boot block's arrays, which follow it.
class BootRecords {
public:
    explicit BootRecords(std::uint64_t address) : address_(address), bytes_(sizeof(dlavp_boot)) {}

    template <typename Record>
    dlavp_array add(const std::vector<Record>& records) {
        const dlavp_array array{static_cast<std::uint32_t>(address_ + bytes_.size()),
                                static_cast<std::uint32_t>(records.size())};
        const auto* first = reinterpret_cast<const std::uint8_t*>(records.data());
        bytes_.insert(bytes_.end(), first, first + records.size() * sizeof(Record));
        return array;
    }

    void store(const dlavp_boot& boot, Soc& soc) {
        std::memcpy(bytes_.data(), &boot, sizeof boot);
        std::ranges::copy(bytes_, soc.memory(address_, bytes_.size()).begin());
    }

private:
    std::uint64_t address_;
    Bytes bytes_;
};

dlavp_range range_at(std::uint64_t address, std::uint64_t bytes) {
    return {static_cast<std::uint32_t>(address), static_cast<std::uint32_t>(bytes)};
}

/// The plan lies densely at the start of DRAM, and ends with the boot block.
std::span<std::uint8_t> used_dram(const Plan& plan, const SocSpec& spec, Soc& soc) {
    const std::uint64_t bytes = arch::align_up(plan.boot_block - DLAVP_DRAM_BASE, huge_page_bytes);
    return soc.memory(DLAVP_DRAM_BASE, std::min(bytes, host_dram_bytes(spec)));
}

/// Each tensor's buffer, and those of its views that lie elsewhere.
std::vector<dlavp_range> link_copies(const Instance& instance, const std::vector<loadable::StoredTensor>& tensors,
                                     const std::vector<loadable::Buffer>& buffers) {
    std::vector<dlavp_range> ranges;
    for (std::size_t i = 0; i < tensors.size(); ++i) {
        const std::vector<loadable::View>& views = tensors[i].views;
        const bool whole = std::ranges::all_of(views, &loadable::View::is_on_card) && !views.empty();
        if (whole) ranges.push_back(range_at(instance.locate(buffers[i].at).address, buffers[i].bytes));
        for (const loadable::View& view : views) {
            const bool covered = whole && loadable::region_of(view.at) == loadable::region_of(buffers[i].at);
            if (covered || !view.is_on_card()) continue;
            ranges.push_back(range_at(instance.locate(view.at).address, view.region().extent()));
        }
    }
    return ranges;
}

dlavp_instance describe_instance(const SocSpec& spec, const Instance& instance, const loadable::Loadable& loadable,
                                 BootRecords& records) {
    dlavp_instance record{};
    std::ranges::copy(instance.cores, record.cores);
    record.memories = records.add(std::vector<std::uint32_t>(instance.regions.begin(), instance.regions.end()));
    record.sharing = instance.sharing;
    record.sram = instance.swapped;
    if (!spec.link) return record;
    record.uploads = records.add(link_copies(instance, loadable.program.inputs, loadable.input_buffers));
    record.downloads = records.add(link_copies(instance, loadable.program.outputs, loadable.output_buffers));
    return record;
}

}  // namespace

void load_plan(const Plan& plan, const SocSpec& spec, std::span<const NetworkJob> workloads, Soc& soc) {
    prefer_huge_pages(used_dram(plan, spec, soc));
    const auto store = [&](std::uint64_t address, std::span<const std::uint8_t> bytes) {
        if (bytes.empty()) return;
        for (const Soc::Side side : {Soc::Side::host, Soc::Side::card}) {
            if (side == Soc::Side::card && !spec.link) return;
            std::memcpy(soc.memory(address, bytes.size(), side).data(), bytes.data(), bytes.size());
        }
    };
    BootRecords records(plan.boot_block);
    std::vector<dlavp_workload> described;
    for (std::size_t w = 0; w < workloads.size(); ++w) {
        const loadable::Loadable& loadable = *workloads[w].loadable;
        const std::span<const std::uint8_t> file = loadable.bytes;
        store(plan.files[w], file);

        std::vector<dlavp_instance> instances;
        for (const Instance& instance : plan.instances) {
            if (instance.workload != w) continue;
            for (const loadable::Fill& fill : loadable.fills) {
                const loadable::Region& region = loadable.program.regions[fill.region];
                const bool swapped = region.at.ram == arch::Ram::sram && instance.swapped.range.bytes != 0;
                const bool shared = region.use == loadable::Region::Use::constant && region.at.ram == arch::Ram::dram;
                std::uint64_t address = instance.regions[fill.region] + fill.offset;
                if (swapped) address += instance.swapped.dram_address - instance.swapped.range.address;
                if ((shared && !instances.empty()) || address == plan.files[w] + fill.file_offset) continue;
                store(address, file.subspan(fill.file_offset, fill.bytes));
            }
            instances.push_back(describe_instance(spec, instance, loadable, records));
        }
        const std::uint64_t period = period_in_host_cycles(spec, workloads[w]);
        const std::uint64_t deadline = spec.host.clock.cycles(workloads[w].deadline());
        const Precedence& precedence = workloads[w].precedence;
        described.push_back({range_at(plan.files[w], file.size()), records.add(instances),
                             static_cast<std::uint32_t>(workloads[w].samples), static_cast<std::uint32_t>(period),
                             static_cast<std::uint32_t>(period >> 32), static_cast<std::uint32_t>(deadline),
                             static_cast<std::uint32_t>(deadline >> 32), precedence.priority,
                             static_cast<std::uint32_t>(precedence.leader.value_or(DLAVP_NO_LEADER))});
    }
    dlavp_boot boot = boot_block(spec);
    boot.heap = range_at(plan.heap, plan.heap_bytes);
    boot.workloads = records.add(described);
    records.store(boot, soc);
}

}  // namespace dlavp::platform
