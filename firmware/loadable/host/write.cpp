#include "dlavp/firmware/loadable/host/write.h"

#include <algorithm>
#include <deque>
#include <map>
#include <stdexcept>

#include "dlavp/firmware/abi/stored_config.h"
#include "dlavp/firmware/loadable/host/dependencies.h"
#include "dlavp/firmware/loadable/host/describe.h"
#include "dlavp/firmware/loadable/host/manifest.h"
#include "dlavp/firmware/loadable/host/nvidia_driver.h"
#include "dlavp/firmware/loadable/host/read.h"
#include "dlavp/firmware/loadable/host/serialise.h"
#include "dlavp/support/error.h"

namespace dlavp::loadable {
namespace {

/// Indices are signed 16-bit numbers, and NVIDIA's runtime takes 6144 addresses in a task.
constexpr std::size_t most_entries = INT16_MAX;
constexpr std::size_t most_task_addresses = 6000;

template <typename Record>
void append_records(Bytes& bytes, std::span<const Record> records) {
    const auto* first = reinterpret_cast<const std::uint8_t*>(records.data());
    bytes.insert(bytes.end(), first, first + records.size_bytes());
}

template <typename Record>
Bytes bytes_from(const Record& record) {
    Bytes bytes;
    append_records(bytes, std::span{&record, 1});
    return bytes;
}

/// Tells whether any task has such a step or layer.
template <typename Items, typename Predicate>
bool has_any(const Program& program, Items Task::*items, Predicate holds) {
    for (const Stage& stage : program.stages) {
        for (const Task& task : stage) {
            if (std::ranges::any_of(task.*items, holds)) return true;
        }
    }
    return false;
}

/// Firmware that was built with an earlier SDK runs every file that uses nothing newer.
std::uint32_t oldest_reader(const Program& program) {
    const auto has_addend = [](const StoredTensor& tensor) {
        return !tensor.views.empty() && tensor.views.back().layout.is_addend();
    };
    const auto is_unpacked = [&](const HardwareLayer& layer) { return has_unpacked_batch(program.config, layer.job); };
    if (has_any(program, &Task::steps, [](const HostStep& step) { return step.kind == StepKind::look_up; }) ||
        has_any(program, &Task::layers, is_unpacked) || std::ranges::any_of(program.outputs, has_addend))
        return 3;
    return abi::from_version_1(abi::to_version_1(program.config)) == program.config ? 1 : 2;
}

std::uint32_t operators_version(const Program& program) {
    const auto is_new = [](const HostStep& step) { return step.opcode >= operators::first_opcode_of_version_2; };
    return has_any(program, &Task::steps, is_new) ? 2 : 1;
}

Bytes target_of(const Program& program) {
    const dlavp_config words = abi::to_version_1(program.config);
    Bytes bytes = bytes_from(wire::Target{.oldest_reader = oldest_reader(program),
                                          .operators_version = operators_version(program),
                                          .cores = program.cores,
                                          .inputs = static_cast<std::uint32_t>(program.inputs.size()),
                                          .config = words});
    append_records(bytes, std::span{&wire::extension_version, 1});
    for (const arch::Parameter& parameter : arch::parameters) {
        const dlavp_tagged_value stored = abi::tagged_value(program.config, parameter);
        if (stored.value != arch::nv_small.*parameter.member) append_records(bytes, std::span{&stored, 1});
    }
    return bytes;
}

template <typename Entry>
std::uint16_t add_entry(std::vector<Entry>& list, Entry entry, const char* what) {
    if (list.size() == most_entries) {
        refuse("loadable",
               "the network needs more than the {} {} that the format allows; use fewer cores or a larger "
               "convolution buffer",
               most_entries, what);
    }
    list.push_back(std::move(entry));
    return static_cast<std::uint16_t>(list.size() - 1);
}

/// How many of the layers fit in one task.
std::size_t task_length(std::span<const HardwareLayer> layers, std::size_t regions) {
    constexpr std::size_t most_cubes = 10;
    std::size_t cubes = 0;
    std::size_t transfers = 0;
    std::size_t length = 0;
    for (; length < std::min(layers.size(), most_entries / 3); ++length) {
        const arch::Job& job = layers[length].job;
        cubes += most_cubes;
        if (job.pipeline == arch::Pipeline::bdma) transfers += job.bdma.count;
        if (std::min(cubes, regions) + 2 * transfers > most_task_addresses) break;
    }
    return length;
}

class Writer final : Resources {
public:
    explicit Writer(const Program& program) : program_(program) {}

    Bytes write() {
        for (const Region& region : program_.regions) add_region(region);
        for (const Stage& stage : program_.stages) add_stage(stage);
        for (std::size_t i = 0; i < program_.inputs.size(); ++i) add_tensor(program_.inputs[i], i);
        for (std::size_t i = 0; i < program_.outputs.size(); ++i) add_tensor(program_.outputs[i], i);
        // A program without work still gives the runtime something to submit.
        if (entries_.submissions.empty()) entries_.submissions.push_back({add_layers({}, 0, 0)});

        const Bytes target = target_of(program_);
        const Bytes manifest = write_manifest(program_, [this](arch::Location at) { return relocate(at); });
        const Version version{0, wire::extension_version, 0};
        entries_.blobs.push_back({wire::target_blob, target, Interface::host_steps, version});
        entries_.blobs.push_back({wire::manifest_blob, manifest, Interface::host_steps, version});
        return serialise(entries_);
    }

private:
    void add_region(const Region& region) {
        if (region.at.address % region_alignment != 0 || region.content.size() > region.size) {
            throw std::logic_error("a region is misaligned, or smaller than its content");
        }
        if (region.size > UINT32_MAX) refuse("loadable", "the network needs more than 4 GiB of memory in one piece");
        Entries::Memory memory{.ram = region.at.ram, .size = std::max<std::uint64_t>(region.size, 1)};
        if (region.use == Region::Use::input) memory.flags |= memory_flag::input;
        if (region.use == Region::Use::output) memory.flags |= memory_flag::output;
        if (!region.content.empty()) {
            memory.blob = "region-" + std::to_string(entries_.memories.size());
            entries_.blobs.push_back({memory.blob, region.content});
        }
        const std::uint16_t index = add_entry(entries_.memories, memory, "memory entries");
        if (region.size != 0) starts_[{region.at.ram, region.at.address}] = index;
    }

    /// To the form that `region_of` and `offset_of` take apart.
    arch::Location relocate(arch::Location at) const {
        auto next = starts_.upper_bound({at.ram, at.address});
        if (next != starts_.begin()) {
            const std::uint64_t index = (--next)->second;
            const Region& region = program_.regions[index];
            const std::uint64_t offset = at.address - region.at.address;
            if (region.at.ram == at.ram && offset <= region.size) return {at.ram, index << 32 | offset};
        }
        throw std::logic_error(fmt::format("address {:#x} is in none of the program's regions", at.address));
    }

    std::int16_t slot(std::uint16_t memory, std::uint64_t offset, std::uint64_t size) {
        const auto [address, is_new] = addresses_.try_emplace({memory, offset});
        if (is_new) address->second = add_entry(entries_.addresses, {memory, offset, size}, "addresses");
        const auto [found, is_new_here] = slots_.try_emplace(address->second);
        if (is_new_here) found->second = add_entry(task_.addresses, address->second, "addresses in a task");
        return static_cast<std::int16_t>(found->second);
    }

    std::int16_t region_slot(std::size_t region, std::uint64_t offset) {
        return slot(static_cast<std::uint16_t>(region), offset, program_.regions[region].size - offset);
    }

    wire::Reference reference(arch::Location at) override {
        const arch::Location stored = relocate(at);
        return {static_cast<std::uint32_t>(region_slot(region_of(stored), 0)), offset_of(stored)};
    }

    std::int16_t exact_slot(arch::Location at) override {
        const arch::Location stored = relocate(at);
        return region_slot(region_of(stored), offset_of(stored));
    }

    /// Only the tiles of one layer share a table. If others did where their values happen to agree, calibration would
    /// decide which are loaded.
    std::int16_t lut(const wire::Lut& lut) override {
        const auto [found, is_new] = lut_numbers_.try_emplace({layer_name_, bytes_from(lut)}, luts_.size());
        if (is_new) luts_.push_back(lut);
        return static_cast<std::int16_t>(found->second);
    }

    std::int64_t distance(arch::Location from, arch::Location to) override {
        if (region_of(relocate(from)) != region_of(relocate(to))) {
            throw std::logic_error("the planes of an image are in different regions");
        }
        return static_cast<std::int64_t>(to.address - from.address);
    }

    /// Each array has a memory entry to itself, because NVIDIA's kernel driver reads it from the entry's start.
    template <typename Record>
    std::int16_t store(const char* what, const std::vector<Record>& records) {
        if (records.empty()) return wire::none;
        Bytes& bytes = arrays_.emplace_back();
        append_records(bytes, std::span{records});
        const Entries::Memory memory{.size = bytes.size(),
                                     .blob = fmt::format("task-{}-{}", entries_.tasks.size(), what)};
        entries_.blobs.push_back({memory.blob, bytes, Interface::accelerator, wire::descriptor_version});
        return slot(add_entry(entries_.memories, memory, "memory entries"), 0, bytes.size());
    }

    /// Keeps slot 0 for the task's first record, which can only be written last.
    void begin_task(Interface interface, std::int16_t core) {
        task_ = {interface, core, {0}};
        slots_.clear();
        luts_.clear();
        lut_numbers_.clear();
    }

    std::uint16_t end_task(const Bytes& head) {
        store("head", head);
        task_.addresses.front() = task_.addresses.back();
        task_.addresses.pop_back();
        return add_entry(entries_.tasks, std::move(task_), "tasks");
    }

    std::uint16_t add_layers(std::span<const HardwareLayer> layers, std::size_t first, std::uint32_t core) {
        begin_task(Interface::accelerator, program_.cores == 1 ? wire::none : static_cast<std::int16_t>(core));
        const auto records = link_operations(program_.config, layers, static_cast<std::uint32_t>(first));
        wire::Network network{.operations = static_cast<std::uint16_t>(records.size())};
        Bytes operations;
        Bytes surfaces;
        const HardwareLayer* layer = nullptr;
        for (const wire::Dependencies& record : records) {
            const bool fed = record.consumers[engine_count].operation != wire::none;
            if (!fed) layer = layer == nullptr ? layers.data() : layer + 1;
            layer_name_ = layer->name;
            const Descriptors described = describe(program_.config, layer->job, record.engine, *this);
            operations.insert(operations.end(), described.operation.begin(), described.operation.end());
            surfaces.insert(surfaces.end(), described.surface.begin(), described.surface.end());
            std::int16_t& head = network.first_operation[static_cast<std::size_t>(record.engine)];
            if (head == wire::none) head = record.index;
        }
        network.operations_slot = store("operations", operations);
        network.surfaces_slot = store("surfaces", surfaces);
        // NVIDIA's firmware counts down in these records, and its runtime reloads memory with this name before a run.
        network.dependencies_slot = store("dep_graph", records);
        network.luts_slot = store("luts", luts_);
        network.luts = static_cast<std::uint16_t>(luts_.size());
        network.addresses = static_cast<std::uint16_t>(task_.addresses.size());
        return end_task(bytes_from(network));
    }

    std::uint16_t add_steps(const std::vector<HostStep>& steps) {
        begin_task(Interface::host_steps, wire::none);
        const auto floats = [&](const FloatTensor& tensor) {
            return wire::FloatTensor{reference(tensor.at), tensor.shape};
        };
        std::vector<wire::Step> records;
        std::vector<wire::FloatTensor> inputs;
        for (const HostStep& step : steps) {
            if (is_nvidias(step.kind)) throw std::logic_error("NVIDIA's CPU operations cannot be written");
            wire::Step record{step.kind, step.opcode, step.attributes, static_cast<std::uint32_t>(inputs.size()),
                              static_cast<std::uint32_t>(step.inputs.size())};
            for (const FloatTensor& input : step.inputs) inputs.push_back(floats(input));
            if (!writes_view(step.kind)) record.output = floats(step.output);
            if (step.kind != StepKind::call) record.view = reference(step.view.at);
            record.layout = step.view.layout;
            records.push_back(record);
        }
        Bytes head = bytes_from(static_cast<std::uint32_t>(records.size()));
        append_records<wire::Step>(head, records);
        append_records<wire::FloatTensor>(head, inputs);
        return end_task(head);
    }

    /// What is too long for one task goes on in further submissions.
    void add_stage(const Stage& stage) {
        std::vector<std::vector<std::uint16_t>> submissions;
        const auto submit = [&](std::size_t round, std::uint16_t task) {
            submissions.resize(std::max(submissions.size(), round + 1));
            submissions[round].push_back(task);
        };
        for (const Task& task : stage) {
            if (task.core >= program_.cores || (!task.steps.empty() && !task.layers.empty())) {
                throw std::logic_error("a task is for a missing core, or has both layers and steps");
            }
            if (!task.steps.empty()) submit(0, add_steps(task.steps));
            for (std::size_t first = 0, round = 0; first < task.layers.size(); ++round) {
                const auto rest = std::span{task.layers}.subspan(first);
                const std::size_t length = task_length(rest, program_.regions.size());
                submit(round, add_layers(rest.first(length), first, task.core));
                first += length;
            }
        }
        for (auto& submission : submissions) add_entry(entries_.submissions, std::move(submission), "stages");
    }

    /// Its bytes are those of its views in the region of the first, or the whole of a region that is meant for it.
    void add_tensor(const StoredTensor& tensor, std::size_t position) {
        Entries::Tensor entry{tensor.name};
        if (!tensor.views.empty()) {
            const std::size_t index = region_of(relocate(tensor.views[0].at));
            const Region& region = program_.regions[index];
            std::uint64_t begin = region.use >= Region::Use::input ? 0 : region.size;
            std::uint64_t end = region.size - begin;
            for (const View& view : tensor.views) {
                const arch::Location at = relocate(view.at);
                if (region_of(at) != index) continue;
                begin = std::min<std::uint64_t>(begin, offset_of(at));
                end = std::max(end, offset_of(at) + view.region().extent());
            }
            entry.bytes = {static_cast<std::uint16_t>(index), begin, end - begin};
            entry.layout = tensor.views[0].layout;
            entry.pixel_format = format_of(entry.layout);
            entries_.memories[index].bind_id = static_cast<std::uint16_t>(position);
            entries_.memories[index].tensor = static_cast<std::uint16_t>(entries_.tensors.size());
        }
        add_entry(entries_.tensors, entry, "inputs and outputs");
    }

    std::uint8_t format_of(const Layout& layout) const {
        using enum arch::PixelFormat;
        const bool halves = layout.type == ElementType::fp16;
        if (layout.position_stride == program_.config.memory_atom || layout.type == ElementType::fp32) {
            return program_.config.memory_atom == arch::nv_small.memory_atom ? small_feature_format : feature_format;
        }
        if (layout.lanes == 1) return static_cast<std::uint8_t>(halves ? R16_F : R8);
        return static_cast<std::uint8_t>(halves ? A16B16G16R16_F : A8B8G8R8);
    }

    const Program& program_;
    Entries entries_;
    std::deque<Bytes> arrays_;  ///< The blobs point into these.
    std::map<std::pair<arch::Ram, std::uint64_t>, std::uint16_t> starts_;
    std::map<std::pair<std::uint16_t, std::uint64_t>, std::uint16_t> addresses_;

    // Of the task that is being written.
    Entries::Task task_;
    std::map<std::uint16_t, std::uint16_t> slots_;
    std::vector<wire::Lut> luts_;
    std::map<std::pair<std::string_view, Bytes>, std::size_t> lut_numbers_;
    std::string_view layer_name_;
};

}  // namespace

Bytes write(const Program& program) { return Writer(program).write(); }

}  // namespace dlavp::loadable
