#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "dlavp/firmware/loadable/host/read.h"
#include "dlavp/platform/soc/soc_spec.h"
#include "dlavp/platform/workloads/network/measurements.h"

namespace dlavp::platform {

/// One sample's inputs or outputs, in the order of the program's. Either list may be empty.
struct SampleData {
    std::vector<Tensor> tensors{};
    std::vector<Bytes> raw{};  ///< as they lie in memory
};

/// Stores the real values of a tensor's views in their elements of `values`, and leaves the others.
using TensorReader = std::function<void(const loadable::StoredTensor& tensor, std::span<float> values)>;

struct NetworkJob {
    const loadable::Loadable* loadable = nullptr;
    /// Empty for all. They are taken in groups of as many as share one inference, and samples go to whichever is free.
    std::vector<std::uint32_t> cores{};
    std::uint64_t samples = 1;
    bus::Time period = 0;  ///< between frames; with 0 each sample starts as soon as it can

    /// Called once for each sample, in order. Without it the inputs are zero bytes. Data of the wrong size is refused.
    std::function<SampleData(std::uint64_t sample)> inputs{};
    /// Called once for each sample, in order, with both lists filled. Optional.
    std::function<void(std::uint64_t sample, SampleData outputs)> outputs{};
    /// Called when a hardware layer has stored its result, usually to read `layer.result`. Optional.
    std::function<void(std::uint64_t sample, const loadable::HardwareLayer& layer, const TensorReader& read)>
        layer_done{};
};

using SimulationProgress = std::function<void(std::uint64_t samples_done, std::uint64_t samples)>;

/// Throws InputError if a loadable was compiled for other hardware or is too large for the memory, or if the
/// workloads' cores are missing, too few or shared. Simulates nothing.
void check_workloads(const SocSpec& spec, std::span<const NetworkJob> workloads);

/// Checks the workloads, builds the system and has the firmware run them. SystemC allows one call in a process. Throws
/// InputError, SimulationFault, and whatever a callback throws.
Measurements simulate(const SocSpec& spec, std::span<const NetworkJob> workloads,
                      const SimulationProgress& progress = {});

/// The ELF file that `simulate` runs.
std::span<const std::uint8_t> embedded_firmware();

}  // namespace dlavp::platform
