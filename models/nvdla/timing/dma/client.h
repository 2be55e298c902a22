#pragma once

#include <cstddef>
#include <utility>
#include <vector>

#include "dlavp/models/nvdla/timing/accelerator.h"
#include "dlavp/models/nvdla/timing/dma/walk.h"
#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {

/// What the DMA clients of one layer have in common.
struct DmaSetup {
    arch::Config config{};
    Options options{};
    /// A chunk's pace is fixed when it leaves, so none may last long compared with its layer.
    Time longest_chunk = 0;
};

/// The part of a port that the arbiter gives to a chunk.
struct Grant {
    double rate = 1;                         ///< It counts beats a cycle.
    double most = 1;                         ///< This adds what no reader asks for.
    Count window = mcif::outstanding_beats;  ///< This is its part of the port's beats in flight.
    Time until = unknown;                    ///< A contender stops then, which leaves a better rate.
    Time queue = 0;                          ///< A beat waits at least so long, behind those of CDMA.
    double ask_rate = 1;                     ///< CDMA asks for so many beats a cycle,
    double spare = 0;                        ///< until it is so many more ahead of the answers.
    Time queue_ends = unknown;               ///< None waits for those beyond this time.
};

/// Cuts one stream of beats into chunks, and takes their replies in order.
class DmaClient {
public:
    DmaClient(const DmaSetup& setup, Client id, const Regions& regions, bool writes);
    DmaClient(const DmaClient&) = delete;
    DmaClient& operator=(const DmaClient&) = delete;
    virtual ~DmaClient() = default;

    Client id() const { return id_; }
    bool is_cdma() const { return id_ == Client::cdma_data || id_ == Client::cdma_weight; }
    bool writes() const { return writes_; }
    Count beats() const { return walk_.beats(); }
    /// When each beat arrives at the port, or is acknowledged.
    const Timeline& answers() const { return answers_; }
    bool finished() const { return answers_.size() == beats(); }
    /// Adds its traffic and its counters, once it has finished.
    virtual void add_to(LayerReport& report) const;

    /// The beats that the arbiter grants it in one turn. A busy port is shared in proportion to this.
    double turn() const { return mean_burst_ * weight_ * turns_taken_; }
    double weight() const { return weight_; }
    /// It has asked for nothing yet.
    bool is_fresh() const { return requested_ == 0; }
    /// Beats a cycle that it can ask the port for.
    double request_rate() const {
        return port_ == arch::Ram::dram && dram_burst_ > port_burst_ ? port_burst_ : mean_burst_;
    }
    /// The beats that its port may have in flight.
    Count outstanding() const { return outstanding_; }
    /// When the next chunk wants to leave.
    Time due() const {
        if (!std::exchange(due_is_known_, true)) {
            due_ = requested_ < beats() ? std::max(paced_until_, permitted_at()) : unknown;
        }
        return due_;
    }
    /// The port of the next chunk, or else of the last.
    arch::Ram port() const { return port_; }
    /// The next chunk, which the memory gets in cycle `now`. Its tag counts this client's chunks.
    Chunk issue(Cycles now, const Grant& grant);
    void reply(std::uint32_t tag, const Reply& reply);

protected:
    /// A chunk as the client sees it, on a time scale in which it left exactly when it was due.
    struct Transfer {
        Count beats = 1;
        Count window = 1;
        Time turnaround = 0;
        Time pace = 1;
        Time queue = 0;
        Time queue_ends = unknown;
        Time lead = 0;
        Time issued = 0;
        Time first = unknown;
        Time last = unknown;
        Cycles sent = 0;  ///< The memory got it then.
    };

    /// The earliest time for the next request, pace aside.
    virtual Time permitted_at() const = 0;
    /// Chooses the length, at most `most`, the window and the pace of a chunk that leaves at `start`.
    virtual Transfer plan(Time start, Count most, const Grant& grant) = 0;
    /// Appends the transfer's beats to `answers_`.
    virtual void answered(const Transfer& transfer) = 0;

    /// Call it after changing anything that `due` depends on.
    void forget_due() { due_is_known_ = false; }
    Count burst_beats() const { return port_ == arch::Ram::dram ? dram_burst_ : sram_burst_; }
    /// Beats that take so many cycles at this pace, but at least a burst.
    Count beats_within(Time cycles, Time pace) const;

    Timeline answers_;
    Count requested_ = 0;
    Count port_changed_at_ = -1;  ///< This beat is the first on another port than the one before.
    Time paced_until_ = 0;
    Time longest_chunk_;
    Count chunk_beats_;
    double mean_burst_ = 1;
    double turns_taken_ = 1;  ///< It has a request ready for this share of its turns.

private:
    bool writes_;
    mutable Time due_ = unknown;
    mutable bool due_is_known_ = false;
    Client id_;
    Walk walk_;
    arch::Ram port_ = arch::Ram::dram;
    std::uint32_t beat_bytes_;
    Count dram_burst_;
    std::uint32_t port_burst_;  ///< The DRAM port may cut bursts shorter.
    Count sram_burst_;
    double weight_ = 1;
    Count outstanding_ = 1;
    Count sram_beats_ = 0;
    std::vector<Transfer> in_flight_;
    std::size_t oldest_ = 0;         ///< This is the first in `in_flight_` without a reply.
    std::uint32_t erased_tags_ = 0;  ///< This is also the tag of `in_flight_[0]`.
};

}  // namespace dlavp::timing
