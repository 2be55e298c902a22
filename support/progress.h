#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace dlavp {

/// A bar on standard error, if that is a terminal. Threads and forked children may all advance the same one.
class ProgressBar {
public:
    ProgressBar(bool wanted, std::string label, std::size_t total);
    ~ProgressBar();
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void advance() const;
    void show(std::string_view label, std::size_t done, std::size_t total) const;

private:
    struct Shared;
    Shared* shared_ = nullptr;
    std::string label_;
    std::size_t total_;
};

/// Wipes any bar from the terminal. Safe in a signal handler.
void clear_progress();

}  // namespace dlavp
