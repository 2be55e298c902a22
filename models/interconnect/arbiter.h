#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "dlavp/models/bus/chunk.h"
#include "dlavp/models/interconnect/interconnect_spec.h"

namespace dlavp::interconnect {

/// Says who goes next at one target. Hardware takes turns burst by burst, but chunks differ in length, so each
/// initiator has an account of what it has been served, and the one that is furthest behind wins.
class Arbiter {
public:
    explicit Arbiter(Arbitration policy) : policy_(policy) {}

    /// Initiators are numbered in the order in which they are added.
    void add(const Qos& qos) { accounts_.push_back({qos, 0}); }

    bool prefers(std::size_t one, std::size_t other) const {
        const std::uint32_t mine = accounts_[one].qos.priority;
        const std::uint32_t theirs = accounts_[other].qos.priority;
        if (policy_ == Arbitration::priority && mine != theirs) return mine > theirs;
        return accounts_[one].served < accounts_[other].served;
    }

    void grant(std::size_t initiator, const bus::Chunk& chunk) {
        constexpr std::uint64_t scale = 1 << 12;
        Account& account = accounts_[initiator];
        // An initiator that has been idle cannot save up its turns.
        present_ = account.served = std::max(account.served, present_);
        account.served += policy_ == Arbitration::weighted
                              ? chunk.bytes * scale / account.qos.weight
                              : bus::divide_up(chunk.beats(), std::max(chunk.shape.burst_beats, 1U));
    }

private:
    struct Account {
        Qos qos{};
        std::uint64_t served = 0;
    };

    Arbitration policy_;
    std::vector<Account> accounts_;
    std::uint64_t present_ = 0;
};

}  // namespace dlavp::interconnect
