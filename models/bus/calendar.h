#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/models/bus/clock.h"

namespace dlavp::bus {

/// The future of a resource that serves one transfer at a time, such as a data bus. A chunk is too long to book burst
/// by burst, so it books a share of the resource over an interval, and later chunks get what is left.
class Calendar {
public:
    struct Demand {
        Time start = 0;
        Time work = 0;      ///< How long it takes with the resource to itself.
        Time spread = 0;    ///< It arrives evenly over this long. If it is held up, it catches up.
        Time shortest = 0;  ///< It never goes faster than would take this long, not even to catch up.
    };

    struct Booking {
        Time begin = 0;
        Time end = 0;
    };

    Booking book(const Demand& demand);

    /// Nothing will be booked before `time` any more.
    void forget_before(Time time);

private:
    static constexpr std::uint64_t whole = 1 << 20;

    /// The share that is taken from `start` until the next step. The last step is always free.
    struct Step {
        Time start = 0;
        std::uint64_t taken = 0;
    };

    void merge_equal_steps(std::size_t first, std::size_t last);

    std::vector<Step> steps_{Step{}};
};

}  // namespace dlavp::bus
