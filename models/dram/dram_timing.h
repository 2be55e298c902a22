#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "dlavp/models/dram/answer_window.h"
#include "dlavp/models/dram/channel.h"
#include "dlavp/models/dram/dram_spec.h"
#include "dlavp/models/dram/memory_timing.h"

namespace dlavp::dram {

/// A DRAM controller's front end. It merges adjacent beats of one ID into DRAM bursts, queues them for their channels,
/// and answers in order. Writes are answered once they are queued, and reach the DRAM in batches.
///
/// A chunk with a wide window is reserved in stretches of many bursts. Only one whose window is a few bursts, so that
/// each one's latency counts, is followed beat by beat.
class DramTiming final : public MemoryTiming {
public:
    /// The spec must break no rule.
    explicit DramTiming(const DramSpec& spec);

    bus::ChunkTimes reserve(const bus::Chunk& chunk, bus::Time now) override;

private:
    /// What a stream has in one channel's queue.
    struct Lane {
        std::vector<Tick> leaving{};  ///< When each place in the queue becomes free: a ring, sorted from `oldest` on.
        std::uint32_t oldest = 0;
        Tick floor = 0;
        Tick last_read = 0;
        std::vector<Run> batch{};
        std::uint32_t batch_bursts = 0;

        Tick next_free() const { return leaving[oldest]; }
        Tick last_free() const { return leaving[(oldest == 0 ? leaving.size() : oldest) - 1]; }
        void occupy_until(Tick tick);
    };

    /// The beats of one ID and direction.
    struct Stream {
        std::vector<Lane> lanes{};
        std::uint64_t next_address = UINT64_MAX;
        std::uint64_t burst = UINT64_MAX;  ///< The last one. A beat at `next_address` that lies in it is merged.
        bus::Time burst_done = 0;          ///< When its data came, or when it was queued.
        Tick admitted = 0;                 ///< When it entered its queue.
        bus::Time last_request = 0;
        bus::Time last_answer = 0;
        AnswerWindow answers{};  ///< Of beats that were served in stretches.
    };

    struct Served {
        bus::Time first_answer = 0;
        bus::Time summed_latency = 0;
    };

    Stream& stream_of(const bus::Chunk& chunk);
    /// How long the data bus is taken already, which an arbiter should know.
    bus::Time backlog_at(const bus::Chunk& chunk);
    std::uint32_t stretch_beats(const bus::Chunk& chunk) const;
    Served serve_by_beat(Stream& stream, const bus::Chunk& chunk);
    Served serve_by_stretch(Stream& stream, const bus::Chunk& chunk, std::uint32_t longest);
    /// These return when the data came, or when the writes were queued.
    Ends move_bursts(Stream& stream, bool write, std::uint64_t first, std::uint64_t end, Ends requests);
    bus::Time read_burst(Stream& stream, std::uint64_t burst, bus::Time request);
    bus::Time write_run(Stream& stream, Run run, bus::Time request);
    void forget_before(bus::Time now);

    DramSpec spec_;
    AddressMap map_;
    DramClock clock_;
    std::vector<Channel> channels_;
    std::map<std::uint64_t, Stream> streams_;
    bus::Time read_delay_;  ///< From the command to the end of its data.
    bus::Time controller_delay_;
    bus::Time next_forgetting_ = 0;
    bool reads_under_way_ = false;
    std::vector<bus::Time> answers_;  ///< Of the present chunk's last window of beats.
    std::vector<Tick> commands_;
};

}  // namespace dlavp::dram
