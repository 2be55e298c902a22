#pragma once

#include <vector>

#include "dlavp/models/nvdla/timing/dma/reader.h"

namespace dlavp::timing {

/// A port's read address channel. It takes a burst a cycle, but the port answers a beat a cycle at most, so CDMA gets
/// ahead of its chunks until all places in flight are taken. Answers come in the order of the requests, so any other
/// reader then waits behind all that CDMA has asked for.
class AddressChannel {
public:
    /// Gives the cycles up to `now` to those of CDMA's readers that want the port, and adds to `reader`'s grant what
    /// that means for it.
    void share(const std::vector<BufferReader*>& eager, const Reader& reader, Time now, Grant& grant);
    /// Another reader has taken so many of its cycles.
    void lend(Time cycles) { given_until_ += cycles; }

private:
    Time given_until_ = 0;
    bool queued_ = false;
};

}  // namespace dlavp::timing
