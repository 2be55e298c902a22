#pragma once

#include <array>
#include <vector>

#include "dlavp/models/nvdla/timing/dma/address_channel.h"

namespace dlavp::timing {

/// MCIF and CVIF: sends the clients' chunks to the memory, and shares each port's read channel among the readers that
/// want it, each in turn for as many bursts as its weight.
class MemoryInterface {
public:
    explicit MemoryInterface(MemoryPort& memory) : memory_(memory) {}

    /// The client must stay where it is until it is removed. Adding it again does nothing.
    void add(DmaClient& client, JobId job);
    void remove(const DmaClient& client);

    /// Finds the client whose chunk is due first, and returns the time. Call it after anything has changed.
    Time schedule();
    /// Issues the chunk that `schedule` found.
    void issue(Cycles now);
    /// Returns the job that it is for.
    JobId reply(std::uint64_t tag, const Reply& reply);
    bool awaits_replies() const { return unanswered_ != 0; }

private:
    struct Entry {
        DmaClient* client = nullptr;
        std::uint32_t number = 0;  ///< This is the upper half of its chunks' tags.
        JobId job = 0;
    };
    struct Contender {
        Reader* reader = nullptr;
        double demand = 0;

        /// Its beats a cycle, if the arbiter offers it so many turns a cycle.
        double rate(double grants) const { return std::min(demand, grants * reader->turn()); }
    };

    void retire_before(Time now);
    void give_head_start(const Reader& reader, Time now);
    Grant arbitrate(Reader& reader, Time now);
    AddressChannel& channel_of(arch::Ram port) { return channels_[static_cast<std::size_t>(port)]; }
    Count places_for(Reader& reader, Time now);
    static double grant_rate(const Contender& requester, const std::vector<Contender>& others);
    void charge_contenders(const Contender& requester, Time now, Time until);

    MemoryPort& memory_;
    std::vector<Entry> clients_;
    std::vector<Contender> contenders_;
    std::vector<Contender> holders_;    ///< These want places in flight, and their demands are parts of those.
    std::vector<BufferReader*> eager_;  ///< These have room for more.
    std::array<AddressChannel, 2> channels_{};
    Entry next_{};
    std::uint32_t added_ = 0;
    Count unanswered_ = 0;
    Time retirement_ = unknown;  ///< A client can be retired after this time.
};

}  // namespace dlavp::timing
