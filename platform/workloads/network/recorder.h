#pragma once

#include "dlavp/models/bus/event_log.h"
#include "dlavp/platform/workloads/network/plan.h"

namespace dlavp::platform {

/// Adds a layer to an inference that began in the cycle `start`.
void add_layer_span(Inference& inference, const loadable::HardwareLayer& layer, const core::LayerRecord& event,
                    std::uint64_t start);
/// Orders the layers, and shares the inference's cycles out between accelerator and host.
void close_inference(Inference& inference, std::uint64_t cycles);

/// Collects the spans of one inference. It is told absolute times.
class Recorder {
public:
    Recorder(const Instance& instance, std::uint64_t start) : instance_(instance), start_(start) {}

    void add_layer(const loadable::HardwareLayer& layer, const core::LayerRecord& event);
    void begin_step(const loadable::HostStep& step, std::uint64_t now);
    void end_step(std::uint64_t now);
    void begin_copy(bool to_card, dlavp_range range, std::uint64_t now);
    void end_copies(std::uint64_t now);

    Inference finish(std::uint64_t now);

private:
    const Instance& instance_;
    std::uint64_t start_;
    Inference inference_;
    std::size_t ended_copies_ = 0;
};

}  // namespace dlavp::platform
