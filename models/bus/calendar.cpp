#include "dlavp/models/bus/calendar.h"

#include <algorithm>

namespace dlavp::bus {

Calendar::Booking Calendar::book(const Demand& demand) {
    // Work is counted in picoseconds times shares. Rounding the rates up keeps an unhindered booking within its spread.
    const std::uint64_t total = demand.work * whole;
    const std::uint64_t top_rate = demand.shortest > demand.work ? divide_up(total, demand.shortest) : whole;
    const std::uint64_t arrival_rate =
        std::min(top_rate, demand.spread > demand.work ? divide_up(total, demand.spread) : whole);

    Time time = std::max(demand.start, steps_.front().start);
    std::size_t index = steps_.size() - 1;
    while (steps_[index].start > time) --index;
    if (steps_[index].start < time) {
        steps_.insert(steps_.begin() + index + 1, Step{time, steps_[index].taken});
        ++index;
    }

    const std::size_t first = index;
    Booking booking{never, time};
    for (std::uint64_t done = 0; done < total; ++index) {
        const Time step_end = index + 1 < steps_.size() ? steps_[index + 1].start : never;
        const std::uint64_t taken = steps_[index].taken;
        std::uint64_t rate = std::min(top_rate, whole - taken);
        Time end = step_end;
        if (rate != 0) {
            const std::uint64_t arrived = (time - demand.start) * arrival_rate;
            if (arrived <= done) rate = std::min(rate, arrival_rate);
            if (rate > arrival_rate) end = std::min(end, time + divide_up(arrived - done, rate - arrival_rate));
            end = std::min(end, time + divide_up(total - done, rate));
            if (end < step_end) steps_.insert(steps_.begin() + index + 1, Step{end, taken});
            steps_[index].taken += rate;
            done += (end - time) * rate;
            booking = {std::min(booking.begin, time), end};
        }
        time = end;
    }
    merge_equal_steps(first == 0 ? 0 : first - 1, index);
    return {std::min(booking.begin, booking.end), booking.end};
}

void Calendar::merge_equal_steps(std::size_t first, std::size_t last) {
    const auto end = steps_.begin() + last + 1;
    const auto equal = [](const Step& a, const Step& b) { return a.taken == b.taken; };
    steps_.erase(std::unique(steps_.begin() + first, end, equal), end);
}

void Calendar::forget_before(Time time) {
    std::size_t past = 0;
    while (past + 1 < steps_.size() && steps_[past + 1].start <= time) ++past;
    steps_.erase(steps_.begin(), steps_.begin() + past);
}

}  // namespace dlavp::bus
