#pragma once

#include "dlavp/models/nvdla/timing/conv/handover.h"
#include "dlavp/models/nvdla/timing/conv/shape.h"
#include "dlavp/models/nvdla/timing/dma/reader.h"

namespace dlavp::timing {

/// CDMA: fills CBUF with a layer's input and weights, as far as this layer and the one before leave room.
class Fetcher {
public:
    /// `enabled` is when CDMA was. It fills in its part of `after`.
    Fetcher(const DmaSetup& setup, const arch::Convolution& conv, Time enabled, const ConvHandover& before,
            ConvHandover& after);

    /// Lets the readers go as far as is known. `csc_start` is when CSC takes up this layer.
    void advance(Time csc_start);

    /// When CDMA took up the layer.
    Time started() const { return started_; }
    /// When CSC knows that the whole input is in CBUF.
    Time input_ready() const;
    /// When CSC knows that the weights up to and including this kernel group are.
    Time weights_ready(Count group) const;
    /// Beats of the weights up to and including this kernel group.
    Count weight_beats(Count group) const;
    Time input_done() const;
    Time weights_done() const;
    /// Cycles in which input had been asked for and was not yet in CBUF.
    Cycles awaited_input() const;

    BufferReader& input() { return input_; }
    BufferReader& weights() { return weights_; }

private:
    Fetcher(const DmaSetup& setup, const arch::Convolution& conv, const InputFetch& fetch, const ConvHandover& before,
            ConvHandover& after);
    Time first_request(bool banks_change, Time csc_start) const;
    void permit_input(Time csc_start);
    void permit_weights(Time csc_start);

    const ConvHandover& before_;
    ConvHandover& after_;
    BufferReader input_;
    BufferReader weights_;
    Time input_path_;
    Time weight_path_;
    Time start_;
    Count input_beside_previous_ = 0;  ///< So many beats fit beside the input of the layer before.
    double beats_per_group_ = 0;
    Count weight_capacity_ = 0;  ///< It counts beats.
    Time enabled_ = 0;
    Time started_ = unknown;
};

}  // namespace dlavp::timing
