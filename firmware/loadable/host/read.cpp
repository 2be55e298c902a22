#include "dlavp/firmware/loadable/host/read.h"

#include <algorithm>
#include <map>
#include <string_view>

#include "dlavp/firmware/loadable/host/checks.h"
#include "dlavp/firmware/loadable/host/layers.h"
#include "dlavp/firmware/loadable/host/manifest.h"
#include "dlavp/models/nvdla/arch/config_rules.h"
#include "dlavp/support/error.h"

namespace dlavp::loadable {
namespace {

constexpr std::uint32_t most_cores = 8;
constexpr std::size_t most_fills = 1 << 20;
constexpr std::size_t most_step_inputs = 1 << 20;
constexpr std::size_t most_tensors = 1024;
constexpr std::size_t most_batches = 64;
constexpr std::size_t longest_name = 4096;

std::string_view text_of(ByteSpan span) {
    require(span.size <= longest_name, "a name is longer than 4096 bytes");
    return {reinterpret_cast<const char*>(span.data), span.size};
}

ElementType element_type_of(TensorType type) {
    switch (type) {
        case TensorType::fp32:
            return ElementType::fp32;
        case TensorType::fp16:
            return ElementType::fp16;
        case TensorType::int16:
            return ElementType::int16;
        default:
            return ElementType::int8;
    }
}

class Reader final : Placement {
public:
    Reader(Loadable& loadable, const arch::Config& assumed)
        : loadable_(loadable),
          program_(loadable.program),
          file_{loadable.bytes.data(), static_cast<std::uint32_t>(loadable.bytes.size())},
          source_(file_, assumed) {}

    void read() {
        require(source_.version <= wire::extension_version, "a later release of dlavp wrote it");
        loadable_.ours = source_.ours;
        loadable_.old_layout = source_.old_layout;
        program_.config = source_.config;
        program_.cores = source_.cores;
        require(program_.cores >= 1 && program_.cores <= most_cores, "it is not for 1 to 8 cores");
        require(arch::broken_rule(program_.config) == nullptr, "it is for a configuration that cannot exist");
        read_regions();
        read_stages();
        read_tensors();
        if (source_.ours) read_manifest(source_.container.blob(wire::manifest_blob), source_.version, program_);
        check_host_accesses(loadable_);
        find_written_regions();
    }

private:
    arch::Location location(std::uint32_t memory) const override {
        require(memory < program_.regions.size(), "an address is in a memory entry that does not exist");
        return program_.regions[memory].at;
    }

    ByteSpan content(std::uint32_t memory, std::uint64_t offset) const override {
        if (offset != 0) loadable_.descriptors_at_offsets = true;
        const auto& fills = loadable_.fills;
        const auto after = std::ranges::partition_point(
            fills, [&](const Fill& f) { return f.region < memory || (f.region == memory && f.offset <= offset); });
        require(after != fills.begin() && after[-1].region == memory, "no blob holds a task's descriptors");
        return file_.part(after[-1].file_offset, after[-1].bytes).from(offset - after[-1].offset);
    }

    void read_regions() {
        const Container& container = source_.container;
        std::map<std::string_view, ByteSpan> blobs;
        for (std::uint32_t i = 0; i < container.blobs.size(); ++i) {
            blobs.emplace(text_of(container.blobs[i].array(BlobField::name)),
                          container.blobs[i].array(BlobField::data));
        }
        require(container.memories.size() <= UINT16_MAX, "it has more than 65535 memory entries");
        for (std::uint32_t i = 0; i < container.memories.size(); ++i) {
            const Table memory = container.memories[i];
            const auto flags = memory.get<std::uint16_t>(MemoryField::flags);
            const bool sram = memory.get<std::uint8_t>(MemoryField::domain) == sram_domain;
            Region region{.at = {sram ? arch::Ram::sram : arch::Ram::dram, std::uint64_t{i} << 32},
                          .size = memory.get<std::uint64_t>(MemoryField::size)};
            require(region.size <= UINT32_MAX, "a memory entry is larger than 4 GiB");
            if ((flags & memory_flag::fill) != 0) {
                region.use = Region::Use::constant;
                read_fills(memory, i, region.size, blobs);
            }
            if ((flags & memory_flag::input) != 0) region.use = Region::Use::input;
            if ((flags & memory_flag::output) != 0) region.use = Region::Use::output;
            program_.regions.push_back(region);
        }
    }

    void read_fills(const Table& memory, std::uint32_t region, std::uint64_t size,
                    const std::map<std::string_view, ByteSpan>& blobs) {
        const List names = memory.list(MemoryField::contents);
        const ByteSpan offsets = memory.array<std::uint64_t>(MemoryField::offsets);
        std::vector<Fill>& fills = loadable_.fills;
        const std::size_t first = fills.size();
        require(first + names.size() <= most_fills, "its memory is filled from more than 2^20 blobs");
        for (std::uint32_t i = 0; i < names.size(); ++i) {
            const auto blob = blobs.find(text_of(names.text(i)));
            require(blob != blobs.end(), "a memory entry is filled from a blob that does not exist");
            const auto offset = offsets.element<std::uint64_t>(i);
            require(offset <= size && blob->second.size <= size - offset, "a blob is larger than its memory entry");
            fills.push_back({region, static_cast<std::uint32_t>(offset),
                             static_cast<std::uint32_t>(blob->second.data - file_.data), blob->second.size});
        }
        std::stable_sort(fills.begin() + first, fills.end(), [](Fill a, Fill b) { return a.offset < b.offset; });
    }

    void read_stages() {
        std::uint32_t busy = 0;
        source_.for_each_task([&](const Submitted& submitted) {
            if (submitted.stage == program_.stages.size()) {
                program_.stages.emplace_back();
                busy = 0;
            }
            const std::uint32_t worker = 1U << (submitted.on_host ? most_cores : submitted.core);
            require((busy & worker) == 0, "a stage has two tasks for one core");
            busy |= worker;
            program_.stages.back().push_back(read_task(submitted));
        });
        require(!program_.stages.empty() && program_.stages.size() <= UINT16_MAX, "it has not 1 to 65535 stages");
    }

    void count_operations(std::size_t count) {
        operations_ += count;
        require(operations_ + ++tasks_ <= most_operations, "it has more than 262144 operations");
    }

    Task read_task(const Submitted& submitted) {
        Task task{submitted.core};
        if (!submitted.on_host) {
            const AcceleratorTask operations(source_, *this, submitted.task);
            count_operations(operations.operations());
            task.layers = read_layers(operations, operations_ - operations.operations());
            return task;
        }
        const HostTask steps(source_, *this, submitted.task);
        count_operations(steps.steps());
        for (std::uint32_t i = 0; i < steps.steps(); ++i) task.steps.push_back(read_step(steps, i));
        return task;
    }

    HostStep read_step(const HostTask& task, std::uint32_t index) {
        const Step step = task.read(index);
        HostStep result{.name = step.kind == StepKind::power ? "power" : "softmax",
                        .kind = step.kind,
                        .opcode = step.opcode,
                        .attributes = step.attributes,
                        .output = step.output,
                        .view = step.view,
                        .result = step.result};
        step_inputs_ += step.inputs;
        require(step_inputs_ <= most_step_inputs, "its host steps have more than 2^20 inputs");
        for (std::uint32_t i = 0; i < step.inputs; ++i) result.inputs.push_back(task.input(step.first_input + i));
        return result;
    }

    /// Ours list every input and then every output. NVIDIA's are found through their memory, in the order of binding.
    void read_tensors() {
        const Container& container = source_.container;
        if (source_.ours) {
            for (std::uint32_t i = 0; i < container.tensors.size(); ++i) {
                const bool input = i < source_.inputs;
                (input ? loadable_.input_buffers : loadable_.output_buffers).push_back(buffer_of(container.tensors[i]));
            }
            return;
        }
        std::multimap<std::uint16_t, std::uint32_t> bound;
        for (std::uint32_t i = 0; i < program_.regions.size(); ++i) {
            if (program_.regions[i].use < Region::Use::input) continue;
            bound.emplace(container.memories[i].get<std::uint16_t>(MemoryField::bind_id), i);
        }
        require(bound.size() <= most_tensors, "it has more than 1024 inputs and outputs");
        for (const auto& [order, memory] : bound) {
            const Table entry = container.tensors[container.memories[memory].get<std::uint16_t>(MemoryField::tensor)];
            const bool input = program_.regions[memory].use == Region::Use::input;
            const Buffer buffer{program_.regions[memory].at, program_.regions[memory].size};
            (input ? loadable_.input_buffers : loadable_.output_buffers).push_back(buffer);
            (input ? program_.inputs : program_.outputs).push_back(tensor_of(entry, buffer));
        }
    }

    Buffer buffer_of(const Table& tensor) const {
        const auto offset = tensor.get<std::uint64_t>(TensorField::offset);
        require(offset <= UINT32_MAX, "an offset is beyond 4 GiB");
        return {location(tensor.get<std::uint16_t>(TensorField::memory)) + offset,
                tensor.get<std::uint64_t>(TensorField::size)};
    }

    StoredTensor tensor_of(const Table& entry, const Buffer& buffer) const {
        const auto number = [&](TensorField field) { return entry.get<std::uint32_t>(field); };
        const std::uint32_t batches = number(TensorField::n);
        require(batches >= 1 && batches <= most_batches, "a tensor's batch is not of 1 to 64");
        const arch::Size size{number(TensorField::w), number(TensorField::h), number(TensorField::c)};
        const arch::Cube cube{buffer.at, size, number(TensorField::line_stride), number(TensorField::surface_stride)};
        View view = feature_view(program_.config, arch::Precision::int8, cube);
        Layout& layout = view.layout;
        layout.type = element_type_of(entry.get<TensorType>(TensorField::data_type));
        const auto format = entry.get<std::uint8_t>(TensorField::pixel_format);
        if (format < arch::pixel_format_count) layout.position_stride = arch::pixel_layouts[format].plane_bytes[0];
        if (format == small_feature_format) layout.position_stride = arch::nv_small.memory_atom;
        layout.lanes = std::max(layout.position_stride / bytes_of(layout.type), 1U);

        StoredTensor tensor{std::string(text_of(entry.array(TensorField::name))),
                            {batches, size.channels, size.height, size.width}};
        for (std::uint32_t batch = 0; batch < batches; ++batch) {
            tensor.views.push_back(view);
            view.at = view.at + buffer.bytes / batches;
            layout.first += size.channels * layout.channel_step;
        }
        return tensor;
    }

    /// Memory that is filled may still be written, and then cannot be shared.
    void find_written_regions() {
        const auto note = [&](const arch::Region& range, bool written) {
            if (!written || region_of(range.at) >= program_.regions.size()) return;
            Region::Use& use = program_.regions[region_of(range.at)].use;
            if (use == Region::Use::constant) use = Region::Use::scratch;
        };
        for (const Buffer& buffer : loadable_.input_buffers) note({buffer.at}, true);
        for (const Stage& stage : program_.stages) {
            for (const Task& task : stage) {
                for (const HostStep& step : task.steps) for_each_range(step, note);
                for (const HardwareLayer& layer : task.layers) {
                    arch::for_each_region(program_.config, layer.job, [&](arch::Role role, const arch::Region& range) {
                        note(range, role == arch::Role::output);
                    });
                }
            }
        }
    }

    Loadable& loadable_;
    Program& program_;
    ByteSpan file_;
    Source source_;
    std::size_t operations_ = 0;
    std::size_t tasks_ = 0;
    std::size_t step_inputs_ = 0;
};

}  // namespace

Loadable read(Bytes bytes, const std::string& name, const arch::Config& assumed) {
    Loadable loadable{name, std::move(bytes)};
    try {
        require(loadable.bytes.size() <= largest_file, "it is larger than 2 GiB");
        Reader(loadable, assumed).read();
    } catch (const Malformed& problem) {
        refuse(name, "not a usable NVDLA loadable: {}; make it again with 'dlavp compile' or NVIDIA's compiler",
               problem.why);
    }
    return loadable;
}

}  // namespace dlavp::loadable
