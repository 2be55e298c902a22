#include "dlavp/models/nvdla/timing/dma/address_channel.h"

namespace dlavp::timing {
namespace {

/// A reader that has no request ready leaves its turns to the others.
Time cycles_per_turn(const std::vector<BufferReader*>& eager, Time cycles, double turns) {
    const Time even = cycles / turns;
    if (eager.size() == 1) return even;
    Time left = cycles;
    for (const BufferReader* cdma : eager) {
        const Time used = cdma->usable(cycles);
        if (used >= even * cdma->weight()) continue;
        left -= used;
        turns -= cdma->weight();
    }
    return turns > 0 ? left / turns : even;
}

}  // namespace

void AddressChannel::share(const std::vector<BufferReader*>& eager, const Reader& reader, Time now, Grant& grant) {
    const Time cycles = std::max<Time>(0, now - given_until_);
    given_until_ += cycles;
    double answer_rate = 0;
    double request_rate = 0;
    for (const BufferReader* cdma : eager) {
        answer_rate += cdma->full_demand();
        request_rate = std::max(request_rate, cdma->ready_rate());
    }
    answer_rate = std::min(1.0, answer_rate);
    const bool grows = request_rate > answer_rate;
    if (!grows && !queued_) return;

    double turns = 0;
    Time latency = unknown;
    Time asking = 0;
    for (const BufferReader* cdma : eager) {
        turns += cdma->weight();
        latency = std::min(latency, cdma->least_latency());
        asking = std::max(asking, cdma->asking_for(now));
    }
    const Time turn = grows ? cycles_per_turn(eager, cycles, turns) : unknown;
    double ahead = 0;
    for (BufferReader* cdma : eager)
        ahead += cdma->ask_ahead(now, grows ? std::min(turn * cdma->weight(), cycles * cdma->readiness()) : unknown);
    const double room =
        std::max(0.0, static_cast<double>(reader.outstanding()) - std::min(latency, asking) * answer_rate);
    if (ahead > room) {
        for (BufferReader* cdma : eager) cdma->keep_ahead(room / ahead);
        ahead = room;
    }
    queued_ = ahead > 0;
    if (reader.is_cdma()) {
        grant.ask_rate = reader.request_rate() * reader.weight() / turns;
        grant.spare = grows ? (room - ahead) * reader.weight() / turns : 0;
    } else if (ahead >= 1 && latency != unknown) {
        grant.queue = latency + ahead / answer_rate;
        grant.queue_ends = now + latency;
        for (const BufferReader* cdma : eager) grant.queue_ends += cdma->stops_at(now, cdma->full_demand()) - now;
    }
}

}  // namespace dlavp::timing
