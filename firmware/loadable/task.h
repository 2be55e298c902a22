#pragma once

#include "dlavp/firmware/loadable/descriptors.h"
#include "dlavp/firmware/loadable/extension.h"
#include "dlavp/models/nvdla/arch/operation.h"

// Reads the tasks of a loadable whose memory entries have been given places.
namespace dlavp::loadable {

class Placement {
public:
    virtual arch::Location location(uint32_t memory) const = 0;
    /// What a memory entry was filled with, from `offset` on.
    virtual ByteSpan content(uint32_t memory, uint64_t offset) const = 0;

protected:
    ~Placement() = default;
};

struct Submitted {
    uint32_t task = 0;
    uint32_t stage = 0;  ///< Tasks of one stage run at the same time.
    bool on_host = false;
    uint32_t core = 0;
};

/// A loadable, and what holds for all its tasks.
struct Source {
    /// NVIDIA's loadables name no configuration, and are taken to be for `assumed`.
    Source(ByteSpan file, const arch::Config& assumed);

    /// Calls visit(Submitted) in order. NVIDIA's runtime runs a submission's tasks one after another, on one core.
    template <typename Visit>
    void for_each_task(Visit visit) const {
        uint32_t stages = 0;
        for (uint32_t s = 0; s < container.submissions.size(); ++s) {
            const ByteSpan tasks = container.submissions[s].array<uint16_t>(SubmissionField::tasks);
            for (uint32_t t = 0; t < tasks.size / sizeof(uint16_t); ++t) {
                if (t == 0 || !ours) ++stages;
                visit(submitted(tasks.element<uint16_t>(t), stages - 1));
            }
        }
    }
    Submitted submitted(uint32_t task, uint32_t stage) const;

    Container container;
    bool ours = false;
    bool old_layout = false;
    uint32_t version = 0;  ///< This is the version of our additions.
    arch::Config config{};
    uint32_t cores = 1;
    uint32_t inputs = 0;  ///< In our files, the container's first tensors are the inputs.
};

/// The addresses that a task's descriptors can refer to.
class Slots {
public:
    Slots(const Source& source, const Placement& placement, uint32_t task);

    arch::Location location(int32_t slot, uint32_t offset = 0) const;
    ByteSpan content(int32_t slot) const;

private:
    static constexpr uint32_t recent_slots = 8;

    struct Resolved {
        int32_t slot = wire::none;
        uint32_t start = 0;  ///< This counts from the start of its memory entry.
        arch::Location at{};
    };

    Table entry(int32_t slot) const;
    Resolved resolve(int32_t slot) const;

    const List& addresses_;
    const Placement& placement_;
    ByteSpan slots_{};
    /// Reading the container takes hundreds of instructions, and most descriptors use the same few slots.
    mutable Resolved recent_[recent_slots] = {};
};

/// What one engine does for a hardware layer, and how that joins the others.
struct Operation {
    Engine engine = Engine::conv;
    bool fed = false;    ///< Its input comes from the engine before, not from memory.
    bool feeds = false;  ///< Its output goes to the engine after.
    int32_t lut = wire::none;
    wire::Dependencies dependencies{};
};

class AcceleratorTask {
public:
    AcceleratorTask(const Source& source, const Placement& placement, uint32_t task);

    uint32_t operations() const { return network_.operations; }
    uint32_t luts() const { return network_.luts; }
    /// Replaces that engine's descriptor in `job`, but for its table.
    Operation read(uint32_t index, arch::Job& job) const;
    void read_lut(uint32_t index, arch::Lut& lut) const;

private:
    const Source& source_;
    Slots slots_;
    wire::Network network_{};
    ByteSpan operations_{};
    ByteSpan surfaces_{};
    ByteSpan dependencies_{};
};

/// Dense floats in DRAM.
struct FloatTensor {
    arch::Location at{};
    operators::Extents shape{};

    bool operator==(const FloatTensor&) const = default;
};

/// StepKind says which members count.
struct Step {
    StepKind kind = StepKind::call;
    operators::Opcode opcode = operators::Opcode::identity;
    operators::Attributes attributes{};
    uint32_t first_input = 0;  ///< This counts among the task's inputs.
    uint32_t inputs = 0;
    FloatTensor output{};
    View view{};
    View result{};
};

/// Our host steps, or NVIDIA's CPU operations in either layout.
class HostTask {
public:
    HostTask(const Source& source, const Placement& placement, uint32_t task);

    uint32_t steps() const { return steps_; }
    Step read(uint32_t index) const;
    FloatTensor input(uint32_t index) const;

private:
    Step read_cpu_operation(uint32_t index) const;
    View read_cpu_buffer(uint32_t index, float scale) const;
    FloatTensor resolve(const wire::FloatTensor& tensor) const;

    Slots slots_;
    bool nvidias_ = false;
    bool old_layout_ = false;
    uint32_t steps_ = 0;
    ByteSpan records_{};
    ByteSpan operands_{};
};

/// The processing precision that NVIDIA's driver chooses for SDP.
constexpr arch::Precision usual_precision(arch::Precision input, arch::Precision output) {
    if (input == arch::Precision::fp16) return input;
    return input == arch::Precision::int8 || output == arch::Precision::int8 ? arch::Precision::int8 : input;
}

/// The reciprocal that it gives PDP for a kernel of 1 to 8: truncated, or a 17-bit float.
constexpr uint32_t usual_reciprocal(arch::Precision precision, uint32_t size) {
    constexpr uint32_t floats[] = {0x7c00, 0x7800, 0x7555, 0x7400, 0x7266, 0x7155, 0x7092, 0x7000};
    return precision == arch::Precision::fp16 ? floats[size - 1] : 65536 / size;
}

/// The two strides that it gives RUBIK to contract.
constexpr arch::Pair usual_contract_strides(const arch::Rubik& rubik) {
    const uint32_t surfaces = arch::surface_count(arch::nv_full, rubik.precision, rubik.output.size.channels);
    return {surfaces * rubik.input.surface_stride, rubik.stride.y * rubik.output.line_stride};
}

}  // namespace dlavp::loadable
