#include "dlavp/models/dram/channel.h"

#include <algorithm>
#include <utility>

namespace dlavp::dram {

Channel::Channel(const DramSpec& spec, Statistics& statistics)
    : spec_(spec),
      clock_(spec),
      bank_refresh_(spec),
      statistics_(statistics),
      burst_ticks_(spec.burst_clocks()),
      write_gap_(std::max(spec.t_ccd_l, spec.t_ccd_l_wr)),
      write_recovery_(spec.t_cwl + burst_ticks_ + spec.t_wr),
      write_pace_(std::max(burst_ticks_, write_gap_ / (spec.group_interleave != 0 ? spec.bank_groups : 1))),
      commands_crowd_(spec.t_act + 2 > burst_ticks_),
      activates_(spec),
      reading_(Tick{spec.read_latency()} + burst_ticks_ + spec.t_rtw - spec.t_cwl),
      writing_(spec.t_cwl + burst_ticks_ + spec.write_to_read()),
      banks_(std::size_t{spec.ranks} * spec.bank_groups * spec.banks),
      groups_(std::size_t{spec.ranks} * spec.bank_groups) {}

inline Tick Channel::last_refresh(const Place& place, Tick tick) {
    return spec_.per_bank_refresh != 0 ? bank_refresh_.latest(place.bank, tick) : clock_.last_refresh(tick);
}

inline Tick Channel::past_refresh(const Place& place, Tick arrival, Tick turn) const {
    if (spec_.per_bank_refresh == 0) return arrival;
    return std::max(arrival, bank_refresh_.latest(place.bank, std::max(arrival, turn)) + bank_refresh_.length());
}

inline Tick Channel::past_group_writes(const Place& place, Tick earliest) const {
    const Tick end = groups_[place.group].write_end;
    if (earliest >= end + spec_.t_wtr || spec_.write_to_read() == spec_.t_wtr) return earliest;
    return data_bus_.first_free(earliest + spec_.read_latency()) >= end ? end + spec_.t_wtr : earliest;
}

Channel::Commands Channel::read(const Run& run, Tick arrival, Tick packed, Tick& floor) {
    ++reads_;
    const Opening opening = opening_for_reads(arrival);
    const Plan plan = open_row(run.place, past_refresh(run.place, opening.rows, floor));
    Tick earliest = opening.commands;
    if (plan.visit.command > earliest) earliest = opening_for_reads(plan.visit.command).commands;
    // Reads that wait for the data bus must not slip into the turns.
    if (!std::exchange(writes_.turned, true) && arrival < writing_.end())
        data_bus_.mark(writes_.first_command + spec_.t_cwl - spec_.t_rtw, writing_.end() + spec_.read_latency());
    earliest = past_group_writes(run.place, earliest);
    if (earliest <= floor) earliest = floor = data_bus_.first_free(floor + spec_.read_latency()) - spec_.read_latency();
    const Tick last = transfer(run, std::max(earliest, packed), spec_.read_latency(), spec_.t_ccd_l);
    statistics_.read_bursts += run.bursts;
    banks_[run.place.bank].add(plan.visit, last, spec_.t_rtp);
    const Tick left = plan.left(run, last);
    reading_.add(packed > earliest ? packed : arrival, left, last);
    return {run.bursts == 1 && packed <= earliest ? last : earliest, last, left};
}

Tick Channel::delay_by_writes(const Place& place, Tick command) const {
    const Tick allowed = opening_for_reads(command).commands;
    const Visit& before = banks_[place.bank].at(command - 1);
    const Tick reopened = before.row != place.row ? before.closable + spec_.t_rp + spec_.t_rcd : 0;
    return std::max(allowed, reopened) - command;
}

Tick Channel::write_leaves(const Place& place, Opening opening) {
    const Visit& before = banks_[place.bank].at(opening.commands);
    if (before.command < last_refresh(place, opening.rows)) return opening.rows;
    if (before.row != place.row) return std::max(opening.rows, before.closable) + spec_.t_rp;
    return data_bus_.first_free(opening.commands + spec_.t_cwl) - spec_.t_cwl;
}

Tick Channel::write(const Run& run, Opening opening, Tick last_arrival, Tick spacing) {
    Plan plan = open_row(run.place, past_refresh(run.place, opening.rows, opening.commands));
    Tick first = plan.visit.command = reading_.opening(std::max(plan.visit.command, opening.commands)).commands;
    Tick from = opening.rows;
    Tick last = 0;
    if (last_arrival > first + Tick{run.bursts - 1} * write_gap_) {
        from = first = last = write_spread(run, plan.visit, last_arrival, spacing);
    } else {
        last = transfer(run, first, spec_.t_cwl, write_gap_);
        banks_[run.place.bank].add(plan.visit, last, write_recovery_);
    }
    groups_[run.place.group].write_end = last + spec_.t_cwl + burst_ticks_;
    if (last + writing_.turn() >= writing_.end()) writes_.waiting_from = from;
    if (std::exchange(writes_.turned, false) || from > writing_.end() || from == last) writes_.first_command = first;
    const Tick left = plan.left(run, last);
    writing_.add(from, left, last);
    return left;
}

/// Each burst goes as it arrives, which leaves room between them for the reads of other streams.
Tick Channel::write_spread(const Run& run, Visit visit, Tick last_arrival, Tick spacing) {
    statistics_.row_hits += run.bursts - 1;
    // Of those that lie in the past, only the last can still hold up a read.
    const bool past = last_arrival <= now_;
    if (!past) banks_[run.place.bank].add(visit, visit.command, write_recovery_);
    Tick last = 0;
    for (Tick before = past ? 1 : run.bursts; before-- > 0;) {
        last = transfer({run.place}, std::max(visit.command, last_arrival - before * spacing), spec_.t_cwl, write_gap_);
        writing_.add(last, last, last);
    }
    visit.begin = last;
    banks_[run.place.bank].add(visit, last, write_recovery_);
    return last;
}

void Channel::leave_out_slowest(std::span<Run> batch, std::uint32_t bursts) {
    const Tick row_cycle = spec_.t_rcd + write_recovery_ + spec_.t_rp;
    ends_.resize(2 * batch.size());
    const std::span in_bank = std::span(ends_).first(batch.size());
    const std::span ends = std::span(ends_).last(batch.size());
    for (std::size_t index = 0; index < batch.size(); ++index) {
        const Place& place = batch[index].place;
        std::size_t before = index;
        while (before != 0 && batch[before - 1].place.bank != place.bank) --before;
        in_bank[index] = before == 0 ? 0 : in_bank[before - 1] + (batch[before - 1].place == place ? 0 : row_cycle);
        ends[index] = std::max<Tick>(in_bank[index], groups_[place.group].load += batch[index].bursts * write_gap_);
    }
    for (const Run& run : batch) groups_[run.place.group].load = 0;
    for (; bursts != 0; --bursts) {
        const auto slowest = static_cast<std::size_t>(ends.rend() - std::max_element(ends.rbegin(), ends.rend())) - 1;
        ends[slowest] = --batch[slowest].bursts == 0 ? -1 : ends[slowest] - write_gap_;
    }
}

void Channel::write_between_reads(std::span<const Run> batch, Tick arrival, std::span<Tick> left) {
    Tick turned = no_tick;
    Tick latest = arrival;
    for (std::size_t index = 0; index < batch.size(); ++index) {
        const Run& run = batch[index];
        if (run.bursts == 0) continue;
        const Plan plan = open_row(run.place, past_refresh(run.place, arrival, latest));
        if (turned == no_tick) {
            const Tick gap = data_bus_.take(plan.visit.command + spec_.t_cwl - spec_.t_rtw, spec_.t_rtw);
            turned = gap + spec_.t_rtw - spec_.t_cwl;
        }
        const Tick last = transfer(run, std::max(turned, plan.visit.command), spec_.t_cwl, write_gap_);
        banks_[run.place.bank].add(plan.visit, last, write_recovery_);
        groups_[run.place.group].write_end = last + spec_.t_cwl + burst_ticks_;
        left[index] = plan.left(run, last);
        latest = std::max(latest, last);
    }
    data_bus_.take(latest + spec_.t_cwl + burst_ticks_, spec_.write_to_read() + spec_.read_latency());
    if (spec_.t_ccd_l > burst_ticks_) hold_groups(batch, turned);
}

/// Commands in one bank group leave gaps on the data bus, which the other direction cannot use without a turn.
void Channel::hold_groups(std::span<const Run> batch, Tick from) {
    std::uint32_t bursts = 0;
    std::uint32_t longest = 0;
    for (const Run& run : batch) {
        bursts += run.bursts;
        longest = std::max(longest, groups_[run.place.group].load += run.bursts * write_gap_);
    }
    const std::uint32_t turns = spec_.t_rtw + spec_.write_to_read() + spec_.read_latency();
    const std::uint32_t length = std::max(bursts * burst_ticks_, longest - write_gap_ + burst_ticks_) + turns;
    const Tick last_read = from + spec_.t_cwl - spec_.t_rtw - spec_.read_latency();
    for (Group& group : groups_) {
        const std::uint32_t own = group.load != 0 ? length + spec_.t_wtr - spec_.write_to_read() : length;
        group.commands.take(last_read, own - std::min(own, std::exchange(group.load, 0)));
    }
}

inline Channel::Plan Channel::open_row(const Place& place, Tick arrival) {
    const Visit& last = banks_[place.bank].last();
    if (last.row == place.row && last.command <= arrival && last.command >= last_refresh(place, arrival)) {
        ++statistics_.row_hits;
        return {{arrival, arrival, last.closable, place.row}};
    }
    return search_bank(place, arrival);
}

Channel::Plan Channel::search_bank(const Place& place, Tick arrival) {
    const Bank& bank = banks_[place.bank];
    const Visit* before = &bank.at(arrival);
    for (Tick now = arrival;; now = std::max(now, (++before)->command)) {
        now = past_refresh(place, now, now);
        const bool open = before->command >= last_refresh(place, now);
        const Visit* next = before != &bank.last() ? before + 1 : nullptr;
        if (open && before->row == place.row) {
            if (next != nullptr && next->row != place.row && next->begin < now) continue;
            ++statistics_.row_hits;
            return {{now, now, before->closable, place.row}};
        }
        // Another row may be opened only if the next visit is neither ready first nor already changing the row.
        const Tick begin = open ? std::max(now, before->closable) : now;
        const Tick ready = past_refresh(place, open ? begin + spec_.t_rp : begin, begin);
        if (next != nullptr && next->begin <= (open && next->row == before->row ? begin : ready + spec_.t_ras))
            continue;
        ++(open ? statistics_.row_conflicts : statistics_.row_misses);
        if (commands_crowd_ && open) command_bus_.take(begin, 1);
        const Tick activate = activates_.take(place, commands_crowd_ ? command_bus_.take(ready, spec_.t_act) : ready);
        return {{begin, activate + spec_.t_rcd, activate + spec_.t_ras, place.row}, activate};
    }
}

inline Tick Channel::transfer(const Run& run, Tick earliest, Tick data_delay, std::uint32_t group_gap) {
    const Tick others = run.bursts - 1;
    statistics_.row_hits += run.bursts - 1;
    if (group_gap > burst_ticks_) {
        earliest = data_bus_.first_free(earliest + data_delay) - data_delay;
        earliest = groups_[run.place.group].commands.take(earliest, run.bursts * group_gap);
    }
    const std::uint32_t gap = run.place.rank != last_rank_ ? spec_.t_rtrs : 0;
    last_rank_ = run.place.rank;
    const Tick first = data_bus_.take(earliest + data_delay - gap, gap + run.bursts * burst_ticks_) + gap - data_delay;
    if (commands_crowd_) command_bus_.take(first, run.bursts);
    return std::max(first + others * burst_ticks_, earliest + others * group_gap);
}

void Channel::forget_before(Tick tick) {
    data_bus_.forget_before(tick);
    command_bus_.forget_before(tick);
    activates_.forget_before(tick);
    reading_.forget_before(tick);
    writing_.forget_before(tick);
    for (Group& group : groups_) group.commands.forget_before(tick);
    for (Bank& bank : banks_) bank.forget_before(tick);
}

}  // namespace dlavp::dram
