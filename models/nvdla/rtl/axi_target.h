#pragma once

#include <cstdint>
#include <deque>
#include <map>

#include "dlavp/models/nvdla/datapath/memory.h"
#include "dlavp/models/nvdla/rtl/adapter/dlavp_rtl.h"
#include "dlavp/models/nvdla/timing/report.h"
#include "dlavp/support/files.h"

namespace dlavp::rtl {

using timing::Cycles;

/// Where a design's bursts go: their bytes to `memory`, and a chunk for each to `port`, which says when they end.
struct Backing {
    datapath::Memory* memory = nullptr;
    timing::MemoryPort* port = nullptr;
};

/// Serves one AXI master. It takes any number of requests at once, and answers each ID in order, a beat a cycle.
class AxiTarget {
public:
    /// The tags of its chunks count up from `first_tag`.
    AxiTarget(arch::Ram ram, std::uint32_t beat_bytes, std::uint64_t first_tag)
        : ram_(ram), beat_bytes_(beat_bytes), next_tag_(first_tag) {}

    /// Before a cycle: sets the design's inputs.
    void drive(dlavp_rtl_axi& pins, Cycles now);
    /// After it: acts on the design's outputs.
    void sample(const dlavp_rtl_axi& pins, Cycles now, const Backing& backing);
    /// Ignores a tag that is not its own.
    void reply(std::uint64_t tag, const timing::Reply& reply);

    bool idle() const { return bursts_.empty() && addresses_.empty() && beats_.empty(); }
    const timing::Traffic& traffic() const { return traffic_; }

private:
    struct Burst {
        std::uint8_t id = 0;
        std::uint32_t beats = 1;
        std::uint32_t sent = 0;
        timing::Reply due{timing::never, timing::never};
        Bytes data{};
    };
    struct WriteBeat {
        std::uint64_t strobe = 0;
        Bytes data{};
    };
    /// The tags of each ID's open bursts.
    using Streams = std::map<std::uint8_t, std::deque<std::uint64_t>>;

    /// A burst may start within a beat, and its bytes then keep their lanes.
    std::uint64_t first_beat(const dlavp_rtl_axi_request& request) const {
        return request.address / beat_bytes_ * beat_bytes_;
    }
    Burst& open(Streams& streams, const dlavp_rtl_axi_request& request);
    void issue(const dlavp_rtl_axi_request& request, bool write, Cycles now, const Backing& backing);
    void close(Streams& streams, Burst*& burst);
    Burst* earliest(const Streams& streams, Cycles timing::Reply::*moment, Cycles now);
    void store(std::uint64_t address, const WriteBeat& beat, datapath::Memory& memory) const;

    arch::Ram ram_;
    std::uint32_t beat_bytes_;
    std::uint64_t next_tag_;
    std::map<std::uint64_t, Burst> bursts_;
    Streams reads_;
    Streams writes_;
    Burst* reading_ = nullptr;
    Burst* answering_ = nullptr;
    std::deque<dlavp_rtl_axi_request> addresses_;  ///< These writes still wait for data.
    std::deque<WriteBeat> beats_;
    timing::Traffic traffic_;
};

}  // namespace dlavp::rtl
