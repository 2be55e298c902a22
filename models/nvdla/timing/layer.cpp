#include "dlavp/models/nvdla/timing/layer.h"

#include <utility>

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {
namespace {

/// A layer is cut into at least this many chunks, unless they would be shorter than so many cycles.
constexpr Time chunks_per_layer = 64;
constexpr Time shortest_chunk_limit = 32;

bool is_rdma(Milestone unit) {
    return unit == Milestone::sdp_rdma || unit == Milestone::pdp_rdma || unit == Milestone::cdp_rdma;
}

/// The units behind the convolution pipeline that a job uses, in order.
std::vector<Milestone> engine_units(const arch::Job& job) {
    if (job.pipeline == arch::Pipeline::pdp) return {Milestone::pdp_rdma, Milestone::pdp};
    if (job.pipeline == arch::Pipeline::cdp) return {Milestone::cdp_rdma, Milestone::cdp};
    if (job.pipeline == arch::Pipeline::bdma) return {Milestone::bdma};
    if (job.pipeline == arch::Pipeline::rubik) return {Milestone::rubik};
    const arch::Sdp& sdp = job.sdp;
    std::vector<Milestone> units;
    if (job.sdp_reads_memory() || sdp.bs.stream.enabled || sdp.bn.stream.enabled || sdp.ew.stream.enabled) {
        units.push_back(Milestone::sdp_rdma);
    }
    units.push_back(Milestone::sdp);
    if (job.sdp_feeds_pdp()) units.push_back(Milestone::pdp);
    return units;
}

}  // namespace

DmaSetup LayerTimer::setup_for(Time cycles) const {
    return {config_, options_, std::max(shortest_chunk_limit, std::max(cycles, mac_cycles_) / chunks_per_layer)};
}

void LayerTimer::begin(const arch::Convolution& conv, Time engine_cycles, Cycles now, const EarlyEnables& early,
                       Units& units) {
    const ConvShape shape(config_, conv);
    mac_cycles_ = static_cast<Time>(shape.rough_cycles());
    started_ = static_cast<Time>(std::min(now, early.cdma));
    after_ = std::make_shared<ConvHandover>();
    before_ = std::exchange(units.conv, after_);
    fetcher_.emplace(setup_for(engine_cycles), conv, started_, *before_, *after_);
    sequencer_.emplace(config_, shape, started_, static_cast<Time>(now), *before_, *after_);
    ahead_ = {Milestone::input_fetched, Milestone::weights_fetched, Milestone::cdma, Milestone::csc, Milestone::cmac,
              Milestone::cacc};
}

void LayerTimer::complete(const arch::Job& job, Cycles now, const EarlyEnables& early, Units& units) {
    sdp_feeds_pdp_ = job.sdp_feeds_pdp();
    enabled_ = static_cast<Time>(now);
    rdma_enabled_ = static_cast<Time>(std::min(now, early.rdma));
    EnginePlan plan = plan_engine(config_, job);
    const Time cycles = plan.cycles();
    if (job.has_conv()) {
        if (!sequencer_) begin(job.conv, cycles, now, early, units);
        sequencer_->drain_from(enabled_);
        engine_.emplace(setup_for(cycles), std::move(plan), started_, &after_->delivery);
    } else {
        engine_.emplace(setup_for(cycles), std::move(plan), rdma_enabled_, nullptr);
    }
    queue_up(job, units);
}

void LayerTimer::queue_up(const arch::Job& job, Units& units) {
    for (const Milestone unit : engine_units(job)) {
        const auto ends = std::make_shared<Time>(unknown);
        turns_.push_back({unit, std::exchange(units.free[static_cast<std::size_t>(unit)], ends), ends});
        ahead_.push_back(unit);
    }
}

std::vector<DmaClient*> LayerTimer::clients() {
    std::vector<DmaClient*> all = engine_ ? engine_->clients() : std::vector<DmaClient*>();
    if (fetcher_) all.insert(all.end(), {&fetcher_->weights(), &fetcher_->input()});
    return all;
}

// The first unit is the one that reads: an RDMA may fill its FIFOs while its engine is still busy.
void LayerTimer::start_engine() {
    const auto begins = [](const Turn& turn) { return turn.begins ? *turn.begins + group_switch : 0; };
    if (!reading_) {
        if (begins(turns_.front()) == unknown) return;
        engine_->start_reading(std::max(rdma_enabled_, begins(turns_.front())));
        reading_ = true;
    }
    Time free = 0;
    for (const Turn& turn : turns_) free = std::max(free, begins(turn));
    if (free == unknown) return;
    StallCounter& counter = engine_->counter();
    counter.wait_until(enabled_, Stall::host);
    counter.wait_until(free, Stall::earlier_layer);
    counter.wait_until(rdma_enabled_ + mcif::rdma_start(config_), Stall::pipeline);
    working_ = true;
}

void LayerTimer::advance() {
    if (engine_ && !working_) start_engine();
    if (sequencer_) {
        fetcher_->advance(sequencer_->started());
        bool issued = false;
        do {
            issued = sequencer_->advance(*fetcher_) || issued;
        } while (working_ && engine_->advance());
        if (issued) fetcher_->advance(sequencer_->started());
    } else if (working_) {
        engine_->advance();
    }
    const bool finished = engine_ && engine_->finished();
    if (finished) {
        for (const Turn& turn : turns_) {
            const bool writes = &turn == &turns_.back();
            *turn.ends = writes               ? engine_->output_done()
                         : is_rdma(turn.unit) ? engine_->input_done()
                                              : engine_->sdp_done();
        }
    }
    const int stages = sequencer_ ? settled_stages() : 0;
    if (std::exchange(settled_stages_, stages) != stages || finished) find_next();
}

// Until the engine has finished, a milestone's time becomes known only when one of these does, and then stays.
int LayerTimer::settled_stages() {
    return int{fetcher_->started() != unknown} + int{fetcher_->input().finished()} +
           int{fetcher_->weights().finished()} + int{sequencer_->finished()};
}

Time LayerTimer::time_of(Milestone milestone) const {
    switch (milestone) {
        case Milestone::input_fetched:
            return fetcher_->input_done();
        case Milestone::weights_fetched:
            return fetcher_->weights_done();
        case Milestone::cdma:
            return after_->cdma_free;
        case Milestone::csc:
            return after_->csc_free;
        case Milestone::cmac:
            return sequencer_->mac_done();
        case Milestone::cacc:
            return engine_ && engine_->finished() ? after_->delivery.left.last() + cacc::done_path : unknown;
        case Milestone::sdp_rdma:
        case Milestone::pdp_rdma:
        case Milestone::cdp_rdma:
            return engine_->input_done();
        case Milestone::sdp:
            return sdp_feeds_pdp_ ? engine_->sdp_done() : engine_->acknowledged();
        default:
            return engine_->acknowledged();
    }
}

void LayerTimer::find_next() {
    next_ = {};
    for (const Milestone milestone : ahead_) {
        if (const Time time = time_of(milestone); time < next_.time) next_ = {milestone, time};
    }
}

void LayerTimer::pass_next() {
    std::erase(ahead_, next_.milestone);
    find_next();
}

LayerReport LayerTimer::report(Cycles now) {
    StallCounter& counter = sequencer_ ? sequencer_->counter() : engine_->counter();
    if (sequencer_) {
        counter.wait_until(sequencer_->mac_done(), Stall::pipeline);
        counter.wait_until(enabled_, Stall::host);
        counter.wait_until(engine_->input_done(), Stall::accumulator_drain);
        engine_->explain_drain(counter);
    }
    counter.wait_until(engine_->output_done(), Stall::pipeline);
    counter.wait_until(static_cast<Time>(now), Stall::write_back);

    LayerReport report;
    counter.close(report);
    for (const DmaClient* client : clients()) client->add_to(report);
    report.refused_writes = engine_->refused_writes();
    if (fetcher_) report.awaited_input = fetcher_->awaited_input();
    return report;
}

}  // namespace dlavp::timing
