#pragma once

#include "dlavp/platform/result/measurements.h"
#include "dlavp/platform/soc/soc.h"

namespace dlavp::platform {

/// Returns what the chip has counted since it had counted `before`.
Counters counted_since(const Soc& soc, const Counters& before = {});

/// Collects the spans of one inference, which starts when the recorder is made.
class Recorder {
public:
    explicit Recorder(const Soc& soc) : soc_(soc), start_(counted_since(soc)) {}

    std::uint64_t start() const { return start_.cycles; }
    std::size_t layers() const { return inference_.layers.size(); }

    void add_layer(LayerRecord layer);
    // The recorder fills in the times of these spans.
    void begin_host_operator(Span span);
    void end_host_operator();
    void begin_copy(Span span);
    void end_copies();

    Inference finish();

private:
    std::uint64_t now() const { return soc_.cycle() - start(); }

    const Soc& soc_;
    Counters start_;
    Inference inference_;
    std::size_t ended_copies_ = 0;
};

}  // namespace dlavp::platform
