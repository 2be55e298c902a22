#pragma once

#include <memory>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/datapath/memory.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

struct BufferedInput;
struct BufferedWeights;
struct SdpProgram;

/// A convolution's share of CBUF. Each job holds its own, because the next layer may fetch while this one computes.
struct Captured {
    std::shared_ptr<const BufferedInput> input{};
    std::shared_ptr<const BufferedWeights> weights{};
};

/// Where a job that runs again and again keeps its constants, as the kernels take them. Each place starts empty, and is
/// given only if nothing writes to what it is made from.
struct Kept {
    std::shared_ptr<const BufferedWeights>* weights = nullptr;
    std::shared_ptr<const SdpProgram>* sdp = nullptr;
};

/// The plain kernels define the arithmetic. The vector ones give the same bytes, and hand on what they cannot do.
enum class Kernels { vector, plain };

/// What one core computes. Jobs must be legal for the configuration.
class Datapath {
public:
    Datapath(const arch::Config& config, Memory& memory, Kernels kernels = Kernels::vector);
    ~Datapath();

    /// Call each once for every convolution, in the order of the layers, when its fetch ends. With reuse they read
    /// nothing and return what the layer before kept.
    std::shared_ptr<const BufferedInput> capture_input(const arch::Convolution& conv);
    std::shared_ptr<const BufferedWeights> capture_weights(const arch::Convolution& conv);

    /// Reads the job's other operands, computes and stores. `captured` matters only to a convolution.
    Statistics execute(const arch::Job& job, const Captured& captured);

    /// Captures and executes at once.
    Statistics run(const arch::Job& job, Kept kept = {});

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace dlavp::datapath
