#pragma once

#include "dlavp/models/nvdla/timing/conv/fetcher.h"
#include "dlavp/models/nvdla/timing/stall_counter.h"

namespace dlavp::timing {

/// CSC and CMAC: issues stripes once their input and weights are in CBUF, and their last pass once CACC has room.
class Sequencer {
public:
    /// The layer counts from `start`, and had its own units enabled at `enabled`. It fills in its part of `after`.
    Sequencer(const arch::Config& config, const ConvShape& shape, Time start, Time enabled, const ConvHandover& before,
              ConvHandover& after);

    /// When CSC takes up the layer.
    Time started() const { return std::max(enabled_, before_.csc_free); }
    /// SDP was enabled at this time. Until then, a wait for CACC is the host's doing.
    void drain_from(Time time) { sdp_enabled_ = time; }
    /// Issues stripes as far as is known. Returns whether it issued any.
    bool advance(const Fetcher& fetcher);
    bool finished() const { return group_ == shape_.groups; }
    /// When the last results left the MAC array.
    Time mac_done() const { return finished() ? after_.delivery.ready.last() : unknown; }

    StallCounter& counter() { return counter_; }

private:
    bool begin_group(const Fetcher& fetcher);
    bool issue_stripe();
    void end_group(const Fetcher& fetcher);
    Time credit_for(Count positions) const;
    Time weight_load_cycles() const;

    ConvShape shape_;
    Count credits_;
    Time result_path_;
    Time enabled_;
    Time sdp_enabled_ = 0;
    const ConvHandover& before_;
    ConvHandover& after_;
    StallCounter counter_;

    Count group_ = 0;
    Count shortest_pass_ = 1;
    Count lines_left_ = 0;  ///< 0 between groups
    Count positions_left_ = 0;
    Time last_pass_ = 0;         ///< The latest pass started then.
    Time last_weight_load_ = 0;  ///< Its weights started to load then.
    Count last_stripe_ = 0;
};

}  // namespace dlavp::timing
