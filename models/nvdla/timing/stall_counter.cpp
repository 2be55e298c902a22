#include "dlavp/models/nvdla/timing/stall_counter.h"

namespace dlavp::timing {

void StallCounter::explain_drain(const StallCounter& engine, Time backed_up, Stall back_pressure) {
    const auto index = [](Stall cause) { return static_cast<std::size_t>(cause); };
    std::array<Time, stall_count> shares{};
    shares[index(Stall::accumulator_drain)] = engine.work_ - backed_up;
    shares[index(back_pressure)] = backed_up;
    for (const Stall cause : {Stall::operand_fetch, Stall::write_back}) {
        shares[index(cause)] = engine.stalls_[index(cause)];
    }
    Time total = 0;
    for (const Time share : shares) total += share;

    const Time drain = stalls_[index(Stall::accumulator_drain)];
    stalls_[index(Stall::accumulator_drain)] = 0;
    for (std::size_t cause = 0; cause < stall_count; ++cause) stalls_[cause] += drain * shares[cause] / total;
}

void StallCounter::close(LayerReport& report) const {
    report.start = whole_cycles(start_);
    report.end = whole_cycles(now_);
    // Rounding the running total, not each part, keeps the sum exact.
    Time total = work_;
    Cycles counted = report.work = std::min(report.cycles(), whole_cycles(total));
    for (std::size_t cause = 0; cause < stall_count; ++cause) {
        total += stalls_[cause];
        const Cycles upto = cause + 1 == stall_count ? report.cycles() : std::min(report.cycles(), whole_cycles(total));
        report.stalls[cause] = std::max<Cycles>(0, upto - counted);
        counted += report.stalls[cause];
    }
}

}  // namespace dlavp::timing
