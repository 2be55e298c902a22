#pragma once

#include <cstdint>

#include "dlavp/models/bus/chunk.h"

namespace dlavp::dram {

/// Totals since time zero; subtract two readings for an interval. Only timed transactions count.
struct Statistics {
    std::uint64_t read_bytes = 0;
    std::uint64_t write_bytes = 0;
    std::uint64_t read_beats = 0;  ///< As the initiators count them.
    std::uint64_t write_beats = 0;
    bus::Time read_latency = 0;  ///< From request to answer, summed over read beats.
    // DRAM alone has these. Each DRAM burst is one of the three.
    std::uint64_t row_hits = 0;
    std::uint64_t row_misses = 0;     ///< The bank had no open row.
    std::uint64_t row_conflicts = 0;  ///< The bank had another row open.

    Statistics operator-(const Statistics& earlier) const {
        return {read_bytes - earlier.read_bytes,     write_bytes - earlier.write_bytes,
                read_beats - earlier.read_beats,     write_beats - earlier.write_beats,
                read_latency - earlier.read_latency, row_hits - earlier.row_hits,
                row_misses - earlier.row_misses,     row_conflicts - earlier.row_conflicts};
    }
    double row_hit_rate() const { return ratio(row_hits, row_hits + row_misses + row_conflicts); }
    double mean_read_latency_ns() const { return ratio(read_latency, read_beats * bus::nanosecond); }
    double bytes_per_second(bus::Time interval) const {
        return ratio(read_bytes + write_bytes, interval) * static_cast<double>(bus::second);
    }

private:
    static double ratio(std::uint64_t part, std::uint64_t whole) {
        return whole == 0 ? 0 : static_cast<double>(part) / static_cast<double>(whole);
    }
};

/// When a memory serves its chunks. Knows neither SystemC nor the data.
class MemoryTiming {
public:
    virtual ~MemoryTiming() = default;

    /// Reserves the chunk's transfers. Chunks come in about the order of their starts, and none starts before `now`.
    virtual bus::ChunkTimes reserve(const bus::Chunk& chunk, bus::Time now) = 0;

    const Statistics& statistics() const { return statistics_; }

protected:
    void count(const bus::Chunk& chunk, bus::Time summed_latency) {
        (chunk.write ? statistics_.write_bytes : statistics_.read_bytes) += chunk.bytes;
        (chunk.write ? statistics_.write_beats : statistics_.read_beats) += chunk.beats();
        if (!chunk.write) statistics_.read_latency += summed_latency;
    }

    Statistics statistics_;
};

}  // namespace dlavp::dram
