#pragma once

#include "dlavp/firmware/start/host.h"

namespace dlavp::runtime {

/// One direction of the link to the card. A copy has the same address on both sides.
class LinkQueue {
public:
    constexpr explicit LinkQueue(bool to_card) : to_card_(to_card) {}

    /// `owner` is the instance that the copy is reported for.
    void copy(dlavp_range range, uint32_t owner) {
        dlavp_call(DLAVP_SERVICE_COPY_QUEUED, owner, to_card_, range.address, range.bytes);
        dlavp_write(DLAVP_LINK_BASE + DLAVP_LINK_HOST_ADDRESS, range.address);
        dlavp_write(DLAVP_LINK_BASE + DLAVP_LINK_CARD_ADDRESS, range.address);
        dlavp_write(DLAVP_LINK_BASE + (to_card_ ? DLAVP_LINK_TO_CARD : DLAVP_LINK_TO_HOST), range.bytes);
        ++queued_;
    }

    /// Copies are numbered from 1.
    uint32_t latest() const { return queued_; }
    bool is_done(uint32_t copy) const {
        const uint32_t done =
            dlavp_read(DLAVP_LINK_BASE + (to_card_ ? DLAVP_LINK_TO_CARD_DONE : DLAVP_LINK_TO_HOST_DONE));
        return static_cast<int32_t>(done - copy) >= 0;
    }

private:
    bool to_card_;
    uint32_t queued_ = 0;
};

}  // namespace dlavp::runtime
