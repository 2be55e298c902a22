#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "dlavp/models/dram/answer_window.h"
#include "dlavp/models/dram/channel.h"
#include "dlavp/models/dram/dram_spec.h"
#include "dlavp/models/dram/exposed_reads.h"
#include "dlavp/models/dram/memory_timing.h"
#include "dlavp/models/dram/write_queue.h"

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
    /// What a stream of reads has in one channel's queue.
    struct Lane {
        QueuePlaces places;
        Tick floor = 0;
    };

    /// The beats of one ID and direction.
    struct Stream {
        std::vector<Lane> lanes{};
        std::size_t writer = 0;  ///< A stream of writes has this place in each channel's list of queues.
        std::uint64_t next_address = UINT64_MAX;
        std::uint64_t burst = UINT64_MAX;  ///< The last one. A beat at `next_address` that lies in it is merged.
        bus::Time burst_done = 0;          ///< When its data came, or when it was queued.
        Tick admitted = 0;                 ///< When it entered its queue.
        bus::Time last_request = 0;
        bus::Time last_answer = 0;
        AnswerWindow answers{};  ///< Of beats that were served in stretches.
        ExposedReads exposed{};
    };

    struct Served {
        bus::Time first_answer = 0;
        bus::Time summed_latency = 0;
    };

    bus::ChunkTimes serve(Stream& stream, const bus::Chunk& chunk, bus::Time now);
    /// Serves a chunk whose requests were made before its start.
    bus::ChunkTimes serve_earlier(Stream& stream, bus::Chunk chunk, bus::Time now);
    void add_stream(std::uint64_t key, bool write);
    Stream& stream_of(const bus::Chunk& chunk);
    /// Gives the first burst from the address on that the stream has not just moved.
    std::uint64_t first_new(const Stream& stream, std::uint64_t address) const;
    /// How long the data bus is taken already, which an arbiter should know.
    bus::Time backlog_at(const bus::Chunk& chunk);
    /// How long the chunk takes the data buses, if they share it evenly.
    bus::Time work_of(const Stream& stream, const bus::Chunk& chunk) const;
    std::uint32_t stretch_beats(const bus::Chunk& chunk) const;
    Served serve_whole(Stream& stream, const bus::Chunk& chunk);
    Served serve_by_beat(Stream& stream, const bus::Chunk& chunk);
    Served serve_by_stretch(Stream& stream, const bus::Chunk& chunk, std::uint32_t longest);
    /// These return when the data came, or when the writes were queued.
    Ends read_bursts(Stream& stream, std::uint64_t first, std::uint64_t end, Ends requests);
    Ends write_bursts(Stream& stream, std::uint64_t first, std::uint64_t end, Ends requests);
    /// Moves the new bursts of one beat, and gives the time at which it can be answered. `on_read` sees each command.
    template <typename OnRead>
    bus::Time move_beat(Stream& stream, bool write, std::uint64_t address, std::uint64_t end, bus::Time request,
                        OnRead on_read);
    bus::Time write_run(Stream& stream, const Run& run, bus::Time request);
    /// Returns the tick of its last command.
    Tick read_run(Stream& stream, const Run& run, bus::Time request);
    Channel::Commands read_run(Lane& lane, const Run& run, Tick admitted, Tick packed);
    void issue_writes(std::uint32_t channel, Tick horizon);
    void forget_before(bus::Time now);

    DramSpec spec_;
    AddressMap map_;
    DramClock clock_;
    std::vector<Channel> channels_;
    std::vector<std::uint64_t> keys_;  ///< Each stream's ID and direction.
    std::vector<Stream> streams_;
    std::array<std::size_t, 256> recent_streams_{};  ///< A hash of the key nearly always leads to its stream.
    Tick burst_ticks_;
    bus::Time read_delay_;  ///< From the command to the end of its data.
    bus::Time controller_delay_;
    std::uint32_t shortest_stretch_;  ///< This and the next count bytes.
    std::uint32_t longest_stretch_;
    bus::Time next_forgetting_ = 0;
    std::vector<bus::Time> answers_;               ///< Of the present chunk's last window of beats.
    std::vector<std::vector<WriteQueue>> writes_;  ///< By channel.
};

}  // namespace dlavp::dram
