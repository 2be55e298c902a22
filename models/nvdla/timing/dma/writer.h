#pragma once

#include "dlavp/models/nvdla/timing/dma/client.h"

namespace dlavp::timing {

/// A WDMA. Its engine may work out the times of a chunk's worth of results before the memory has answered.
class Writer final : public DmaClient {
public:
    Writer(const DmaSetup& setup, Client id, const Regions& regions);

    Count produced() const { return produced_.size(); }
    /// How many beats the engine may have produced before it must hear from the memory.
    Count horizon() const;
    /// When the port can take the beat, as far as is known.
    Time room_at(Count beat) const;
    void produce(Count count, Time first, Time last) {
        produced_.append_between(count, first, last);
        forget_due();
    }

private:
    Time permitted_at() const override;
    Transfer plan(Time start, Count most, const Grant& grant) override;
    void answered(const Transfer& transfer) override;

    Timeline produced_;
};

}  // namespace dlavp::timing
