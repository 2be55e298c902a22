#include "dlavp/models/nvdla/rtl/whole_core.h"

#include <algorithm>
#include <bit>

#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/nvdla/rtl/layers.h"
#include "dlavp/support/error.h"

namespace dlavp::rtl {
namespace {

/// Long enough for a posted write to arrive and take effect. After that, an idle design's clock is stopped.
constexpr Cycles settling_cycles = 64;

}  // namespace

WholeCore::WholeCore(const core::CoreSpec& core, Cosimulation cosimulation, Plugin plugin)
    : core_(core),
      cosimulation_(std::move(cosimulation)),
      layout_(core.config),
      harness_(std::move(plugin), core.config) {
    bus::spawn_thread([this] { clock(); });
}

bool WholeCore::has_work() const {
    return !running_.empty() || harness_.access_open() || harness_.quiet_cycles() < settling_cycles;
}

void WholeCore::clock() {
    const sc_core::sc_time period = bus::to_sc_time(core_.clock.period);
    harness_.attach({wiring().memory, wiring().port}, 0);
    for (;;) {
        if (!has_work()) sc_core::wait(wanted_);
        // Whatever else happens at this edge comes first, so that an access is taken in the cycle in which it is made.
        // An initiator that wakes now takes a delta cycle to get here.
        sc_core::wait(sc_core::SC_ZERO_TIME);
        sc_core::wait(sc_core::SC_ZERO_TIME);
        const bool was_open = harness_.access_open();
        harness_.step();
        if (was_open && !harness_.access_open()) answered_.notify();
        follow_interrupt();
        check_for_hang();
        sc_core::wait(period);
    }
}

void WholeCore::follow_interrupt() {
    if (harness_.interrupting() == level_) return;
    level_ = !level_;
    if (level_) unread_rise_ = harness_.now() - 1;
    wiring().drive_interrupt(level_);
}

void WholeCore::check_for_hang() {
    const auto is_overdue = [&](const Running& running) { return harness_.quiet_cycles() > running.timeout; };
    if (level_ || running_.empty() || !std::ranges::all_of(running_, is_overdue)) return;
    throw SimulationFault(
        fmt::format("{}: the design hangs in {} on core {}: no interrupt, and no memory access for {} cycles",
                    cosimulation_.plugin, describe(*running_.front().layer), core_.index, harness_.quiet_cycles()));
}

void WholeCore::submit(const core::EnabledLayer& layer) {
    const std::string waveform = recording_ ? "" : waveform_file(cosimulation_, core_.index, layer);
    if (!waveform.empty()) harness_.plugin().start_recording(waveform);
    recording_ = recording_ || !waveform.empty();
    running_.push_back({&layer, milestones_of(layer), hang_timeout(core_.config, layer.job), !waveform.empty()});
}

std::uint32_t WholeCore::access(std::uint32_t address, const std::uint32_t* written) {
    const auto now = static_cast<Cycles>(core_.clock.cycles(bus::now()));
    if (harness_.now() < now) harness_.attach({wiring().memory, wiring().port}, now);
    harness_.begin_access(address, written);
    wanted_.notify();
    sc_core::wait(answered_);
    if (const auto target = layout_.locate(address)) {
        written ? note_write(*target, *written) : note_read(*target, harness_.answer());
    }
    return harness_.answer();
}

void WholeCore::note_write(arch::Register target, std::uint32_t value) {
    if (target == arch::reg::glb::S_INTR_MASK) unmasked_ = ~value & arch::all_done_bits;
    if (target == arch::reg::glb::S_INTR_STATUS) {
        if (level_ && value == unmasked_ && std::has_single_bit(value)) note_read(target, seen_done_bits_ | value);
        seen_done_bits_ &= ~value;
    }
    if (has_groups(target.unit) && target == producer_field(target.unit).reg) {
        producers_[index_of(target.unit)] = producer_field(target.unit).read(value);
    }
}

void WholeCore::note_read(arch::Register target, std::uint32_t value) {
    const arch::Unit unit = target.unit;
    if (target == arch::reg::glb::S_INTR_STATUS) {
        std::uint32_t fresh = value & ~std::exchange(seen_done_bits_, value);
        pass_milestones([&](const core::MilestoneEffect& effect, std::uint32_t group) {
            const std::uint32_t bit = effect.done ? done_bit(*effect.done, group) : 0;
            return (std::exchange(fresh, fresh & ~bit) & bit) != 0;
        });
        unread_rise_.reset();
    } else if (has_groups(unit)) {
        pass_milestones([&](const core::MilestoneEffect& effect, std::uint32_t group) {
            if (effect.unit != unit || !effect.frees_group) return false;
            const arch::Field status = status_field(unit, group);
            if (target == status.reg) return status.read(value) == 0;
            return target == enable_field(unit).reg && producers_[index_of(unit)] == group && value == 0;
        });
    }
}

/// A milestone that a read shows implies all before it in the layer's pipeline; only CDMA's two fetches are unordered.
template <typename Shows>
void WholeCore::pass_milestones(Shows shows) {
    // Passing a milestone may append a layer, which this read says nothing about.
    for (std::size_t i = 0, count = running_.size(); i < count; ++i) {
        Running& running = running_[i];
        const core::EnabledLayer& layer = *running.layer;
        std::vector<core::Milestone> passed;
        for (auto next = running.ahead.begin(); next != running.ahead.end(); ++next) {
            const core::MilestoneEffect& effect = core::effect_of(*next);
            if (!shows(effect, layer.registers.group(effect.unit))) continue;
            if (effect.frees_group && effect.unit != arch::Unit::sdp_rdma) passed.assign(running.ahead.begin(), next);
            passed.push_back(*next);
        }
        if (passed.size() == running.ahead.size()) finish(running);
        for (const core::Milestone milestone : passed) {
            std::erase(running.ahead, milestone);
            Interposer::reached(layer, milestone);
        }
    }
    std::erase_if(running_, [](const Running& running) { return running.ahead.empty(); });
}

void WholeCore::finish(const Running& running) {
    const core::EnabledLayer& layer = *running.layer;
    const Cycles at_pin = unread_rise_ > layer.enabled + timing::interrupt_pin_delay ? *unread_rise_ : harness_.now();
    core::Outcome outcome{.report = harness_.take_traffic(), .has_stalls = false, .rtl_cycles = at_pin - layer.enabled};
    outcome.report.start = std::min({layer.enabled, layer.early.cdma, layer.early.rdma});
    outcome.report.end = at_pin - timing::interrupt_pin_delay;
    if (running.recorded) harness_.plugin().stop_recording();
    recording_ = recording_ && !running.recorded;
    Interposer::finished(layer, outcome);
}

}  // namespace dlavp::rtl
