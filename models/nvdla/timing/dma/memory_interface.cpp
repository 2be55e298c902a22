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

/// The bursts a cycle that a round-robin arbiter offers to each reader. Those who want fewer leave the rest to the
/// others.
double MemoryInterface::grant_rate(const Rival& newcomer) const {
    double grants = 0;
    for (std::size_t round = 0; round <= rivals_.size() + 1; ++round) {
        double beats_left = 1;
        double beats_per_turn = 0;
        const auto count = [&](const Rival& rival) {
            if (rival.demand <= grants * rival.reader->mean_burst()) {
                beats_left -= rival.demand;
            } else {
                beats_per_turn += rival.reader->mean_burst();
            }
        };
        count(newcomer);
        std::for_each(rivals_.begin(), rivals_.end(), count);
        if (beats_per_turn == 0) return 1;
        grants = beats_left / beats_per_turn;
    }
    return grants;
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

    const Rival newcomer{&reader, grant.rate};
    const double grants = grant_rate(newcomer);
    const bool held_back = newcomer.rate(grants) < newcomer.demand;
    Count rivals_windows = 0;
    double total = grant.rate = newcomer.rate(grants);
    for (const Rival& rival : rivals_) {
        const double rate = rival.rate(grants);
        total += rate;
        rivals_windows += rival.reader->full_window();
        if (held_back) grant.until = std::min(grant.until, rival.reader->stops_at(now, rate));
    }
    grant.most = grant.rate + std::max(0.0, 1 - total);
    grant.window =
        std::max(grant.window - rivals_windows, static_cast<Count>(mcif::outstanding_beats * grant.rate / total));
    return grant;
}

void MemoryInterface::charge_rivals(const Rival& newcomer, Time now, Time until) {
    const double grants = grant_rate(newcomer);
    for (const Rival& rival : rivals_) {
        const double rate = rival.rate(grants);
        if (rate < rival.demand && rival.reader->mid_chunk(now)) rival.reader->slow_down(rate, now, until);
    }
}

void MemoryInterface::issue(Cycles now) {
    DmaClient& client = *next_.client;
    Chunk chunk;
    if (client.writes()) {
        chunk = client.issue(now, {});
    } else {
        const Time due = client.due();
        auto& reader = static_cast<Reader&>(client);
        const Grant grant = arbitrate(reader, due);
        chunk = client.issue(now, grant);
        if (!rivals_.empty()) charge_rivals({&reader, grant.rate}, due, due + chunk.beats * chunk.pace);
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
