#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/firmware/loadable/task.h"
#include "dlavp/support/files.h"
#include "dlavp/support/tensor.h"

// What a loadable says, as plain data. Its addresses are nominal: each lies in one of the program's regions, and moves
// with that region when it is loaded.
namespace dlavp::loadable {

/// Loading keeps addresses the same modulo this.
inline constexpr std::uint32_t region_alignment = 256;

struct Region {
    /// Inferences that run at the same time share constants, and have their own copies of the rest. Scratch memory
    /// starts with its content, then zeros, and is not reset between inferences.
    enum class Use { constant, scratch, input, output };

    Use use = Use::scratch;
    arch::Location at{};  ///< It is aligned, and clear of the other regions in the same RAM.
    std::uint64_t size = 0;
    Bytes content{};  ///< These are its first bytes, if it has any.

    bool operator==(const Region&) const = default;
};

/// A tensor of the network, or some of it, in memory.
struct StoredTensor {
    std::string name{};
    Shape shape{};              ///< This is the model's own shape.
    std::vector<View> views{};  ///< A batch, or channels with gaps between them, take several.

    bool operator==(const StoredTensor&) const = default;
};

/// One hardware layer.
struct HardwareLayer {
    std::string name{};
    std::vector<std::string> nodes{};  ///< It computes these ONNX nodes, wholly or in part.
    arch::Job job{};
    /// Earlier layers of the same task, by position, that must be complete before this one starts: every writer of what
    /// it reads or writes, and every reader of what it writes. Each engine takes its layers in the task's order.
    std::vector<std::uint32_t> after{};
    /// The part of a tensor of the float graph that this layer writes, for comparing the two. May have no views.
    StoredTensor result{};
    /// The network's own multiply-adds, without padding or rearranging. NVIDIA's files and version 1 do not say.
    std::optional<std::uint64_t> macs{};

    bool operator==(const HardwareLayer&) const = default;
};

/// One piece of work for the host.
struct HostStep {
    using Kind = StepKind;

    std::string name{};
    std::vector<std::string> nodes{};
    Kind kind = Kind::call;
    operators::Opcode opcode = operators::Opcode::identity;
    operators::Attributes attributes{};
    std::vector<FloatTensor> inputs{};
    FloatTensor output{};
    View view{};
    View result{};

    bool operator==(const HostStep&) const = default;
};

/// Layers for one core, or steps for the host, but not both. It may be of any length.
struct Task {
    std::uint32_t core = 0;  ///< This counts among the program's own cores.
    std::vector<HardwareLayer> layers{};
    std::vector<HostStep> steps{};

    bool operator==(const Task&) const = default;
};

/// Tasks that run at the same time, at most one on each core and one on the host. A barrier follows.
using Stage = std::vector<Task>;

/// ONNX nodes left after constant folding, by where they run.
struct Offload {
    std::uint64_t total = 0;
    std::uint64_t accelerator = 0;
    std::uint64_t host = 0;

    bool operator==(const Offload&) const = default;
};

struct Program {
    arch::Config config{};
    std::uint32_t cores = 1;  ///< So many cores share one inference.
    std::vector<Region> regions{};
    std::vector<Stage> stages{};
    /// NVIDIA's runtime wants each of these in an input or output region of its own. Ours takes any but a constant one
    /// for inputs, and any at all for outputs.
    std::vector<StoredTensor> inputs{};
    std::vector<StoredTensor> outputs{};
    std::optional<Offload> offload{};          ///< NVIDIA's loadables do not say.
    bool calibrated = true;                    ///< If not, its scales are guesses, and only its cycles mean anything.
    std::optional<std::uint64_t> host_macs{};  ///< Host steps do so many of the network's multiply-adds.

    bool operator==(const Program&) const = default;
};

}  // namespace dlavp::loadable
