#include "dlavp/support/progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <new>
#include <utility>

namespace dlavp {
namespace {

// Spaces wipe the line, so that no terminal, NO_COLOR or not, is sent an escape code.
constexpr std::string_view blank_line = "\r                                                                  \r";

void to_terminal(std::string_view text) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

struct Bar {
    ~Bar() { clear_progress(); }

    void draw(std::string_view stage, std::size_t done, std::size_t total) {
        constexpr std::size_t width = 30;
        const std::int64_t tick = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(50);
        if (std::exchange(drawn_at, tick) == tick && done != 0) return;
        const std::size_t filled = std::min(width, width * done / std::max<std::size_t>(total, 1));
        const std::string line =
            fmt::format("{:<12} [{:<{}}] {}/{}", stage, std::string(filled, '='), width, done, total);
        to_terminal(fmt::format("\r{0:<{1}.{1}}", line, blank_line.size() - 2));
    }

    std::int64_t drawn_at = 0;
};

}  // namespace

ProgressCounter::ProgressCounter(Progress progress, std::string stage, std::size_t total)
    : progress_(std::move(progress)), stage_(std::move(stage)), total_(total) {
    advance(0);
}

void ProgressCounter::advance(std::size_t steps) const {
    const std::lock_guard lock(mutex_);
    if (progress_) progress_(stage_, done_ += steps, total_);
}

Progress progress_bar(bool wanted) {
    if (!wanted || isatty(STDERR_FILENO) == 0) return {};
    return [bar = std::make_shared<Bar>()](auto... state) { bar->draw(state...); };
}

void clear_progress() {
    if (isatty(STDERR_FILENO) != 0) to_terminal(blank_line);
}

}  // namespace dlavp
