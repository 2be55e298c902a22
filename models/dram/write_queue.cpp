#include "dlavp/models/dram/write_queue.h"

#include <algorithm>

namespace dlavp::dram {

WriteQueue::WriteQueue(const DramSpec& spec, Channel& channel)
    : channel_(&channel),
      batch_(std::min(spec.write_batch, spec.queue_depth)),
      rest_(std::min(spec.write_rest, batch_ / 2)),
      burst_ticks_(spec.burst_clocks()),
      places_(spec.queue_depth, burst_ticks_) {}

inline std::uint32_t WriteQueue::Entry::arrived_by(Tick tick) const {
    if (tick >= arrival(run.bursts - 1)) return run.bursts;
    return tick < first ? 0 : static_cast<std::uint32_t>((tick - first) / spacing) + 1;
}

inline Tick WriteQueue::arrival_of(std::uint32_t burst) const {
    if (burst >= waiting_) return no_tick;
    const Entry* entry = &entries_[oldest_];
    for (; burst >= entry->run.bursts; ++entry) burst -= entry->run.bursts;
    return entry->arrival(burst);
}

inline std::uint32_t WriteQueue::arrived_by(Tick tick) const {
    // Only the oldest entry is issued at a time, so counting further would change nothing.
    const std::uint32_t enough = entries_[oldest_].run.bursts + rest_;
    std::uint32_t bursts = 0;
    for (std::size_t index = oldest_; index < entries_.size() && bursts < enough; ++index) {
        if (entries_[index].first > tick) break;
        bursts += entries_[index].arrived_by(tick);
    }
    return bursts;
}

inline void WriteQueue::append(const Place& place, std::uint32_t bursts, Tick first, Tick spacing) {
    if (2 * oldest_ >= entries_.size()) {
        entries_.erase(entries_.begin(), entries_.begin() + static_cast<std::ptrdiff_t>(oldest_));
        oldest_ = 0;
    }
    if (waiting_ == 0 || waiting_ + bursts >= batch_ || first <= spell_.until) due_ = std::min(due_, first);
    waiting_ += bursts;
    Entry& entry = entries_.emplace_back();
    entry.run.place = place;
    entry.run.bursts = bursts;
    entry.first = first;
    entry.spacing = spacing;
}

inline void WriteQueue::remove(Entry& entry, std::uint32_t bursts) {
    entry.first = entry.arrival(bursts);
    entry.run.bursts -= bursts;
    waiting_ -= bursts;
}

Tick WriteQueue::push(const Run& run, Tick first, Tick last) {
    first = std::max(first, latest_);
    last = std::max(last, latest_);
    // Writes that come more slowly than the bus takes them cannot overflow the queue, since they go first when it
    // fills.
    if (last - first > (run.bursts - 1) * channel_->write_pace() && run.bursts > 1 && places_.empty_from() <= first) {
        const Tick spacing = (last - first) / (run.bursts - 1);
        append(run.place, run.bursts, last - (run.bursts - 1) * spacing, spacing);
        return latest_ = last;
    }
    for (std::uint32_t left = run.bursts; left != 0;) {
        issue_before(last);
        const std::uint32_t bursts = std::min(left, batch_ - waiting_);
        last = std::max(last, places_.room_for(waiting_ + bursts));
        append(run.place, bursts, last, 0);
        left -= bursts;
    }
    if (waiting_ == batch_) issue_before(last);
    return latest_ = last;
}

inline void WriteQueue::issue_oldest(std::uint32_t bursts, Opening opening) {
    Entry& entry = entries_[oldest_];
    opening = {std::max(opening.rows, entry.first), std::max(opening.commands, entry.first)};
    const Tick left = channel_->write({entry.run.place, bursts}, opening, entry.arrival(bursts - 1), entry.spacing);
    spell_.until = std::max(spell_.until, left);
    places_.occupy(bursts, left, entry.first);
    remove(entry, bursts);
    if (entry.run.bursts == 0) ++oldest_;
}

void WriteQueue::issue_waiting(Tick horizon) {
    if (channel_->reads() != spell_.reads) spell_.until = -1;
    while (waiting_ != 0) {
        const Entry& oldest = entries_[oldest_];
        if (oldest.first <= spell_.until && arrival_of(rest_) <= spell_.until) {
            issue_oldest(std::min(oldest.run.bursts, arrived_by(spell_.until) - rest_), spell_.opening);
            continue;
        }
        due_ = oldest.first;
        if (due_ > horizon) return;
        const Opening opening = channel_->opening_for_writes(oldest.first);
        const Tick full = arrival_of(batch_ - 1);
        if (full <= horizon && full < opening.rows) {
            issue_between_reads(full);
            continue;
        }
        const Tick leaves = channel_->write_leaves(oldest.run.place, opening);
        due_ = std::min(leaves + 1, full);
        if (due_ > horizon) return;
        spell_.opening = opening;
        spell_.reads = channel_->reads();
        if (leaves >= horizon) {
            spell_.until = std::max(spell_.until, full);
            continue;
        }
        const Tick until = channel_->next_read(opening.commands, horizon - 1);
        std::uint32_t bursts = std::max(oldest.arrived_by(until), 1U);
        if (bursts > 1 && leaves + (bursts - 1) * burst_ticks_ > until)
            bursts = static_cast<std::uint32_t>(std::max<Tick>(until - leaves, 0) / burst_ticks_) + 1;
        issue_oldest(bursts, opening);
    }
    due_ = no_tick;
}

void WriteQueue::issue_between_reads(Tick full) {
    runs_.clear();
    for (std::uint32_t left = batch_; left != 0; left -= runs_.back().bursts) {
        const Run& run = entries_[oldest_ + runs_.size()].run;
        runs_.push_back({run.place, std::min(left, run.bursts)});
    }
    channel_->leave_out_slowest(runs_, rest_);
    leaving_.resize(runs_.size());
    channel_->write_between_reads(runs_, full, leaving_);
    // What is left of these entries moves up to the later ones.
    const std::size_t begin = oldest_;
    oldest_ += runs_.size();
    for (std::size_t index = runs_.size(); index-- > 0;) {
        Entry& entry = entries_[begin + index];
        remove(entry, runs_[index].bursts);
        if (entry.run.bursts != 0) entries_[--oldest_] = entry;
    }
    for (std::size_t index = 0; index < runs_.size(); ++index) {
        if (runs_[index].bursts != 0) places_.occupy(runs_[index].bursts, leaving_[index], 0);
    }
    spell_.until = -1;
}

}  // namespace dlavp::dram
