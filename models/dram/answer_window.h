#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "dlavp/models/bus/clock.h"

namespace dlavp::dram {

/// The times of the first and last of some beats or bursts.
struct Ends {
    bus::Time first = 0;
    bus::Time last = 0;
};

/// When a stream's latest beats were answered, as evenly spaced stretches.
class AnswerWindow {
public:
    std::uint64_t beats() const { return beats_; }

    void clear() {
        stretches_.clear();
        oldest_ = 0;
        beats_ = 0;
    }

    void append(std::uint32_t count, Ends answers) {
        if (oldest_ >= tidy_after && 2 * oldest_ > stretches_.size()) {
            stretches_.erase(stretches_.begin(), stretches_.begin() + static_cast<std::ptrdiff_t>(oldest_));
            oldest_ = 0;
        }
        stretches_.push_back({beats_, count, answers});
        beats_ += count;
    }

    /// Forgets the stretches before that beat's. Zero for a beat that is forgotten already.
    bus::Time answer(std::uint64_t beat) {
        while (stretches_[oldest_].begin + stretches_[oldest_].count <= beat) ++oldest_;
        const Stretch& stretch = stretches_[oldest_];
        if (beat < stretch.begin) return 0;
        const bus::Time length = stretch.answers.last - stretch.answers.first;
        return stretch.answers.first + length * (beat - stretch.begin) / std::max(stretch.count - 1, 1U);
    }

private:
    static constexpr std::size_t tidy_after = 64;

    struct Stretch {
        std::uint64_t begin = 0;
        std::uint32_t count = 0;
        Ends answers{};
    };

    std::vector<Stretch> stretches_;
    std::size_t oldest_ = 0;
    std::uint64_t beats_ = 0;
};

}  // namespace dlavp::dram
