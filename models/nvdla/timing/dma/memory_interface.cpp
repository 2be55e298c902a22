#include "dlavp/models/nvdla/timing/dma/memory_interface.h"

namespace dlavp::timing {

void MemoryInterface::add(DmaClient& client) { clients_.push_back({&client, added_++}); }

void MemoryInterface::remove(const DmaClient& client) {
    std::erase_if(clients_, [&](const Entry& entry) { return entry.client == &client; });
}

Time MemoryInterface::schedule() {
    Time earliest = unknown;
    for (const Entry& entry : clients_) {
        const Time due = entry.client->due();
        if (due >= earliest) continue;
        earliest = due;
        next_ = entry;
    }
    return earliest;
}

/// The most that a round-robin arbiter gives to anyone: those who ask for less leave the rest to the others.
double MemoryInterface::fair_share(double newcomer) const {
    double share = 1 / static_cast<double>(rivals_.size() + 1);
    for (std::size_t round = 0; round <= rivals_.size(); ++round) {
        double left = newcomer < share ? 1 - newcomer : 1;
        int wanting = newcomer < share ? 0 : 1;
        for (const Rival& rival : rivals_) {
            if (rival.demand < share) {
                left -= rival.demand;
            } else {
                ++wanting;
            }
        }
        if (wanting == 0) return 1;
        share = left / wanting;
    }
    return share;
}

Grant MemoryInterface::arbitrate(Reader& reader, Time now) {
    rivals_.clear();
    for (const Entry& entry : clients_) {
        if (entry.client == &reader || entry.client->writes() || entry.client->port() != reader.port()) continue;
        auto& rival = static_cast<Reader&>(*entry.client);
        if (const double demand = rival.demand(now); demand > 0) rivals_.push_back({&rival, demand});
    }
    Grant grant{.rate = reader.full_demand()};
    if (rivals_.empty()) return grant;

    const double share = fair_share(grant.rate);
    const bool held_back = share < grant.rate;
    Count rivals_windows = 0;
    double total = grant.rate = std::min(grant.rate, share);
    for (const Rival& rival : rivals_) {
        const double rate = std::min(rival.demand, share);
        total += rate;
        rivals_windows += rival.reader->full_window();
        if (held_back) grant.until = std::min(grant.until, rival.reader->stops_at(now, rate));
    }
    grant.window =
        std::max(grant.window - rivals_windows, static_cast<Count>(mcif::outstanding_beats * grant.rate / total));
    return grant;
}

void MemoryInterface::charge_rivals(double demand, Time now, Time until) {
    const double before = fair_share(0);
    const double after = fair_share(demand);
    for (const Rival& rival : rivals_) {
        const double lost = std::min(rival.demand, before) - std::min(rival.demand, after);
        if (lost > 0 && rival.reader->mid_chunk(now)) rival.reader->lose(lost, now, until);
    }
}

void MemoryInterface::issue(Cycles now) {
    DmaClient& client = *next_.client;
    Chunk chunk;
    if (client.writes()) {
        chunk = client.issue(now, {});
    } else {
        const Time due = client.due();
        const Grant grant = arbitrate(static_cast<Reader&>(client), due);
        chunk = client.issue(now, grant);
        if (!rivals_.empty()) charge_rivals(grant.rate, due, due + chunk.beats * chunk.pace);
    }
    chunk.tag |= std::uint64_t{next_.number} << 32;
    memory_.issue(chunk, now);
}

void MemoryInterface::reply(std::uint64_t tag, const Reply& reply) {
    const auto owner =
        std::find_if(clients_.begin(), clients_.end(), [&](const Entry& entry) { return entry.number == tag >> 32; });
    assert(owner != clients_.end());
    owner->client->reply(static_cast<std::uint32_t>(tag), reply);
}

}  // namespace dlavp::timing
