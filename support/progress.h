#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <string>
#include <string_view>

namespace dlavp {

/// Hears how far a stage of long work has come. One thread calls it at a time, and it may throw to stop the work.
using Progress = std::function<void(std::string_view stage, std::size_t done, std::size_t total)>;

/// Counts the steps of one stage, from any thread.
class ProgressCounter {
public:
    ProgressCounter(Progress progress, std::string stage, std::size_t total);

    void advance(std::size_t steps = 1) const;

private:
    Progress progress_;
    std::string stage_;
    std::size_t total_;
    mutable std::size_t done_ = 0;
    mutable std::mutex mutex_;
};

/// Draws a bar on standard error, if that is wanted and is a terminal. The last copy wipes it when it goes.
Progress progress_bar(bool wanted);

/// Wipes any bar from the terminal. This is safe in a signal handler.
void clear_progress();

}  // namespace dlavp
