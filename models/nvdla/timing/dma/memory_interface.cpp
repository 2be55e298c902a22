#include "dlavp/models/nvdla/timing/dma/memory_interface.h"

namespace dlavp::timing {

void MemoryInterface::add(DmaClient& client, JobId job) {
    if (std::ranges::find(clients_, &client, &Entry::client) == clients_.end())
        clients_.push_back({&client, added_++, job});
}

void MemoryInterface::remove(const DmaClient& client) {
    std::erase_if(clients_, [&](const Entry& entry) { return entry.client == &client; });
}

/// A client whose last answer has come can affect no other, and would only lengthen every search.
void MemoryInterface::retire_before(Time now) {
    retirement_ = unknown;
    std::erase_if(clients_, [&](const Entry& entry) {
        const DmaClient& client = *entry.client;
        if (!client.finished()) return false;
        if (client.beats() == 0 || client.answers().last() < now) return true;
        retirement_ = std::min(retirement_, client.answers().last());
        return false;
    });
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

/// The turns a cycle that a round-robin arbiter offers to each reader. Those who want fewer leave the rest to the
/// others.
double MemoryInterface::grant_rate(const Contender& requester, const std::vector<Contender>& others) {
    double grants = 0;
    for (std::size_t round = 0; round <= others.size() + 1; ++round) {
        double beats_left = 1;
        double beats_per_turn = 0;
        const auto count = [&](const Contender& contender) {
            if (contender.demand <= grants * contender.reader->turn()) {
                beats_left -= contender.demand;
            } else {
                beats_per_turn += contender.reader->turn();
            }
        };
        count(requester);
        std::ranges::for_each(others, count);
        if (beats_per_turn == 0) return 1;
        grants = beats_left / beats_per_turn;
    }
    return grants;
}

/// Empty FIFOs ask for a burst a cycle. If CDMA starts after them, its answers come behind all that they asked for.
void MemoryInterface::give_head_start(const Reader& reader, Time now) {
    const auto beside = [&](const Entry& entry) {
        const bool reads_port = !entry.client->writes() && entry.client->port() == reader.port();
        return reads_port && entry.client->is_fresh() ? static_cast<Reader*>(entry.client) : nullptr;
    };
    Count wanted = 0;
    for (const Entry& entry : clients_) {
        if (const Reader* fifo = beside(entry); fifo && !fifo->is_cdma()) wanted += fifo->places_wanted(now + 1);
    }
    const auto most = static_cast<Time>(std::min(wanted, reader.outstanding()));
    Time cycles = unknown;
    for (const Entry& entry : clients_) {
        if (const Reader* cdma = beside(entry); cdma && cdma->is_cdma()) cycles = std::min(cycles, cdma->due() - now);
    }
    if (cycles <= 0 || cycles >= most) return;
    for (const Entry& entry : clients_) {
        if (Reader* cdma = beside(entry); cdma && cdma->is_cdma())
            static_cast<BufferReader*>(cdma)->hold(now + std::min(most, cycles * reader.request_rate()));
    }
}

Grant MemoryInterface::arbitrate(Reader& reader, Time now) {
    if (reader.is_fresh() && !reader.is_cdma() && reader.request_rate() > 1) give_head_start(reader, now);
    contenders_.clear();
    eager_.clear();
    Grant grant{.rate = reader.full_demand(), .window = reader.outstanding()};
    if (reader.least_latency() + mcif::outstanding_turnaround > static_cast<Time>(grant.window))
        grant.window = places_for(reader, now);
    for (const Entry& entry : clients_) {
        if (entry.client->writes() || entry.client->port() != reader.port()) continue;
        auto& other = static_cast<Reader&>(*entry.client);
        if (other.is_cdma() && static_cast<BufferReader&>(other).is_eager(now)) {
            eager_.push_back(&static_cast<BufferReader&>(other));
        }
        if (&other == &reader) continue;
        if (const double demand = other.demand(now); demand > 0) {
            contenders_.push_back({&other, demand});
        } else if (reader.is_cdma() && other.is_urgent()) {
            // The memory would make that reader wait for the rest of this chunk.
            grant.until = std::min(grant.until, other.due());
        }
    }
    channel_of(reader.port()).share(eager_, reader, now, grant);
    if (contenders_.empty()) return grant;

    const Contender requester{&reader, grant.rate};
    const double grants = grant_rate(requester, contenders_);
    const bool held_back = requester.rate(grants) < requester.demand;
    double total = grant.rate = requester.rate(grants);
    for (const Contender& contender : contenders_) {
        const double rate = contender.rate(grants);
        total += rate;
        if (held_back) grant.until = std::min(grant.until, contender.reader->stops_at(now, rate));
    }
    grant.most = grant.rate + std::max(0.0, 1 - total);
    return grant;
}

/// Where a round trip is longer than the port has places in flight, the arbiter's turns share those out.
Count MemoryInterface::places_for(Reader& reader, Time now) {
    const auto places = static_cast<double>(reader.outstanding());
    holders_.clear();
    double engines_rate = reader.is_cdma() ? 0 : reader.full_demand();
    for (const Entry& entry : clients_) {
        if (entry.client == &reader || entry.client->writes() || entry.client->port() != reader.port()) continue;
        auto& other = static_cast<Reader&>(*entry.client);
        const Count wanted = other.places_wanted(now + 1);
        if (wanted <= 0) continue;
        holders_.push_back({&other, static_cast<double>(wanted) / places});
        if (!other.is_cdma()) engines_rate += other.full_demand();
    }
    if (holders_.empty()) return reader.outstanding();
    // An engine takes its streams in step, so none gets ahead of its part of their rate.
    for (Contender& other : holders_) {
        if (!other.reader->is_cdma()) other.demand = std::min(other.demand, other.reader->full_demand() / engines_rate);
    }
    const Contender requester{&reader, 1};
    return std::max<Count>(1, std::llround(places * requester.rate(grant_rate(requester, holders_))));
}

void MemoryInterface::charge_contenders(const Contender& requester, Time now, Time until) {
    const double grants = grant_rate(requester, contenders_);
    for (const Contender& contender : contenders_) {
        const double rate = contender.rate(grants);
        if (rate < contender.demand && contender.reader->mid_chunk(now)) contender.reader->slow_down(rate, now, until);
    }
}

void MemoryInterface::issue(Cycles now) {
    DmaClient& client = *next_.client;
    if (retirement_ < static_cast<Time>(now)) retire_before(static_cast<Time>(now));
    Chunk chunk;
    if (client.writes()) {
        chunk = client.issue(now, {});
    } else {
        const Time due = client.due();
        auto& reader = static_cast<Reader&>(client);
        const Grant grant = arbitrate(reader, due);
        chunk = client.issue(now, grant);
        if (!reader.is_cdma()) channel_of(chunk.at.ram).lend(chunk.beats / reader.request_rate());
        if (!contenders_.empty()) charge_contenders({&reader, grant.rate}, due, due + chunk.beats * chunk.pace);
    }
    chunk.tag |= std::uint64_t{next_.number} << 32;
    ++unanswered_;
    memory_.issue(chunk, now);
}

JobId MemoryInterface::reply(std::uint64_t tag, const Reply& reply) {
    const auto owner =
        std::find_if(clients_.begin(), clients_.end(), [&](const Entry& entry) { return entry.number == tag >> 32; });
    assert(owner != clients_.end());
    --unanswered_;
    owner->client->reply(static_cast<std::uint32_t>(tag), reply);
    if (owner->client->finished()) retirement_ = std::min(retirement_, owner->client->answers().last());
    return owner->job;
}

}  // namespace dlavp::timing
