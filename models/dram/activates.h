#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "dlavp/models/dram/address_map.h"
#include "dlavp/models/dram/timeline.h"

namespace dlavp::dram {

/// Keeps a channel's activates as far apart as t_rrd_s, t_rrd_l and t_faw demand.
class Activates {
public:
    explicit Activates(const DramSpec& spec)
        : t_rrd_s_(spec.t_rrd_s),
          t_rrd_l_(spec.t_rrd_l),
          t_faw_(spec.t_faw),
          lead_((per_window - 1) * (Tick{t_faw_} - per_window * t_rrd_s_)),
          ranks_(spec.ranks),
          groups_(std::size_t{spec.ranks} * spec.bank_groups) {}

    Tick take(const Place& place, Tick tick) {
        Rank& rank = ranks_[place.rank];
        if (lead_ > 0) tick = std::max(tick, rank.window.take_middle(per_window * tick - lead_, t_faw_) / per_window);
        // The shares keep only the mean pace. An activate that follows the latest four gets the rule itself.
        if (lead_ > 0 && rank.spacing.first_free(tick) > rank.latest.back())
            tick = std::max(tick, rank.latest.front() + t_faw_);
        if (t_rrd_l_ > t_rrd_s_) tick = groups_[place.group].take_middle(tick, t_rrd_l_);
        tick = rank.spacing.take_middle(tick, t_rrd_s_);
        if (lead_ > 0 && tick > rank.latest.front()) {
            rank.latest.front() = tick;
            std::ranges::sort(rank.latest);
        }
        return tick;
    }

    void forget_before(Tick tick) {
        for (Timeline& group : groups_) group.forget_before(tick);
        for (Rank& rank : ranks_) {
            rank.spacing.forget_before(tick);
            rank.window.forget_before(per_window * tick - lead_);
        }
    }

private:
    static constexpr Tick per_window = 4;

    struct Rank {
        Timeline spacing{};
        Timeline window{};  ///< It counts quarter ticks, and each activate takes its quarter of t_faw.
        std::array<Tick, per_window> latest{long_ago, long_ago, long_ago, long_ago};
    };

    std::uint32_t t_rrd_s_;
    std::uint32_t t_rrd_l_;
    std::uint32_t t_faw_;
    Tick lead_;  ///< An activate may take its quarter so much earlier, which lets four follow each other at t_rrd_s.
    std::vector<Rank> ranks_;
    std::vector<Timeline> groups_;
};

}  // namespace dlavp::dram
