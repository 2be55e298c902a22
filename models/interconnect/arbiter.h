#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "dlavp/models/bus/chunk.h"
#include "dlavp/models/interconnect/interconnect_spec.h"

namespace dlavp::interconnect {

/// Says who goes next at one target. Hardware takes turns burst by burst, but chunks differ in length, so each
/// initiator has a count of what it has been served, and the one that is furthest behind wins.
class Arbiter {
public:
    explicit Arbiter(Arbitration policy) : policy_(policy) {}

    /// Initiators are numbered in the order in which they are added.
    void add(const Qos& qos) { requesters_.push_back({qos, 0}); }

    bool prefers(std::size_t one, std::size_t other) const {
        const std::uint32_t mine = requesters_[one].qos.priority;
        const std::uint32_t theirs = requesters_[other].qos.priority;
        if (policy_ == Arbitration::priority && mine != theirs) return mine > theirs;
        return requesters_[one].served < requesters_[other].served;
    }

    void grant(std::size_t initiator, const bus::Chunk& chunk) {
        constexpr std::uint64_t scale = 1 << 12;
        Requester& requester = requesters_[initiator];
        // An initiator that has been idle cannot save up its turns.
        virtual_time_ = requester.served = std::max(requester.served, virtual_time_);
        requester.served += policy_ == Arbitration::weighted
                                ? chunk.bytes * scale / requester.qos.weight
                                : bus::divide_up(chunk.beats(), std::max(chunk.shape.burst_beats, 1U));
    }

private:
    struct Requester {
        Qos qos{};
        std::uint64_t served = 0;
    };

    Arbitration policy_;
    std::vector<Requester> requesters_;
    std::uint64_t virtual_time_ = 0;
};

}  // namespace dlavp::interconnect
