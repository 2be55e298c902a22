#include "dlavp/models/dram/timeline.h"

namespace dlavp::dram {

Tick Timeline::take_earlier(Tick from, std::uint32_t length) {
    Tick end = from + length;
    for (std::size_t next = first_ending_after(from); next <= earlier_.size(); ++next) {
        const Taken& taken = next != earlier_.size() ? earlier_[next] : latest_;
        if (taken.begin >= end) break;
        end += taken.end - std::max(taken.begin, from);
    }
    mark_earlier(from, end);
    return end - length;
}

void Timeline::mark_earlier(Tick from, Tick end) {
    const auto first = earlier_.begin() + static_cast<std::ptrdiff_t>(first_ending_after(from - 1));
    if (first != earlier_.end()) from = std::min(from, first->begin);
    if (end >= latest_.begin) {
        latest_ = {from, std::max(end, latest_.end)};
        earlier_.erase(first, earlier_.end());
        return;
    }
    auto last = first;
    for (; last != earlier_.end() && last->begin <= end; ++last) end = std::max(end, last->end);
    if (first == last) {
        earlier_.insert(first, {from, end});
        return;
    }
    *first = {from, end};
    earlier_.erase(first + 1, last);
}

void Timeline::forget_before(Tick tick) {
    const auto past = [&](const Taken& taken) { return taken.end < tick; };
    earlier_.erase(earlier_.begin(), std::partition_point(earlier_.begin(), earlier_.end(), past));
    hint_ = 0;
}

}  // namespace dlavp::dram
