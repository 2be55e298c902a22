#include "dlavp/support/progress.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <new>

namespace dlavp {
namespace {

// Spaces wipe the line, so that no terminal, NO_COLOR or not, is sent an escape code.
constexpr std::string_view blank_line = "\r                                                                  \r";

void to_terminal(std::string_view text) {
    [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace

struct ProgressBar::Shared {
    std::atomic<std::size_t> done{0};
    std::atomic<std::int64_t> drawn_at{0};
};

ProgressBar::ProgressBar(bool wanted, std::string label, std::size_t total) : label_(std::move(label)), total_(total) {
    if (!wanted || isatty(STDERR_FILENO) == 0) return;
    void* page = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) shared_ = new (page) Shared;
    show(label_, 0, total_);
}

ProgressBar::~ProgressBar() {
    if (shared_ == nullptr) return;
    munmap(shared_, sizeof(Shared));
    clear_progress();
}

void ProgressBar::advance() const {
    if (shared_ != nullptr) show(label_, ++shared_->done, total_);
}

void ProgressBar::show(std::string_view label, std::size_t done, std::size_t total) const {
    constexpr std::size_t width = 30;
    const std::int64_t tick = std::chrono::steady_clock::now().time_since_epoch() / std::chrono::milliseconds(50);
    if (shared_ == nullptr || shared_->drawn_at.exchange(tick) == tick) return;
    const std::size_t filled = std::min(width, width * done / std::max<std::size_t>(total, 1));
    const std::string line = fmt::format("{:<12} [{:<{}}] {}/{}", label, std::string(filled, '='), width, done, total);
    to_terminal(fmt::format("\r{0:<{1}.{1}}", line, blank_line.size() - 2));
}

void clear_progress() {
    if (isatty(STDERR_FILENO) != 0) to_terminal(blank_line);
}

}  // namespace dlavp
