#include "dlavp/models/nvdla/rtl/layer_runner.h"

#include "dlavp/models/nvdla/rtl/layers.h"
#include "dlavp/models/nvdla/rtl/pooling_split.h"
#include "dlavp/support/error.h"

namespace dlavp::rtl {
namespace {

void take_no_time() {}

}  // namespace

LayerRunner::LayerRunner(const core::CoreSpec& core, Cosimulation cosimulation, Plugin plugin)
    : config_(core.config),
      core_(core.index),
      cosimulation_(std::move(cosimulation)),
      harness_(std::move(plugin), core.config),
      programmer_(core.config) {}

core::Outcome LayerRunner::run(const core::EnabledLayer& layer, const Backing& backing, Cycles now,
                               const std::function<void()>& tick) {
    namespace glb = arch::reg::glb;
    const RegisterWrites writes = programmer_.program(layer);
    const std::string waveform = waveform_file(cosimulation_, core_, layer);
    if (!waveform.empty()) harness_.plugin().start_recording(waveform);
    write(glb::DONE_MASK(~done_bit(writes.last_done, writes.last_group)), take_no_time);
    for (const arch::RegisterValue& value : writes.setup) write(value, take_no_time);

    harness_.attach(backing, now);
    Cycles last_enable = now;
    for (const arch::RegisterValue& value : writes.enables) {
        last_enable = harness_.now();
        write(value, tick);
    }
    await_interrupt(layer, tick);
    core::Outcome outcome{.report = harness_.take_traffic(), .has_stalls = false};
    outcome.report.start = now;
    outcome.report.end = harness_.now();
    outcome.rtl_cycles = harness_.now() - 1 - last_enable;

    harness_.attach({}, 0);
    write(glb::DONE_STATUS(arch::all_done_bits), take_no_time);
    if (!waveform.empty()) harness_.plugin().stop_recording();
    return outcome;
}

TrialRun LayerRunner::try_out(const core::EnabledLayer& layer, datapath::Memory& memory) {
    TrialRun trial{std::make_unique<Overlay>(&memory)};
    const auto run_aside = [&](const core::EnabledLayer& part) {
        trial.cycles = run(part, {trial.written.get(), this}, 0, take_no_time).rtl_cycles.value_or(0);
    };
    if (covers(layer.job)) {
        run_aside(layer);
    } else {
        programmer_.skip(layer);
        const core::EnabledLayer pooling = split_off_pooling(config_, layer, *trial.written);
        run_aside(pooling);
        trial.written->forget(pooling.job.pdp.input.at, pooling.job.pdp.input.batch_stride);
    }
    return trial;
}

void LayerRunner::issue(const timing::Chunk& chunk, Cycles now) {
    const Cycles first = now + cosimulation_.latency;
    harness_.reply(chunk.tag, {first, chunk.write ? first : first + chunk.beats - 1});
}

void LayerRunner::write(arch::RegisterValue value, const std::function<void()>& tick) {
    const Cycles earliest_end = harness_.now() + arch::register_write_cycles;
    harness_.begin_access(register_address(config_, value.reg), &value.bits);
    while (harness_.access_open() || harness_.now() < earliest_end) {
        harness_.step();
        tick();
    }
}

void LayerRunner::await_interrupt(const core::EnabledLayer& layer, const std::function<void()>& tick) {
    // A design that keeps its ports busy for ever is given up on too.
    constexpr Cycles slowest_ratio = 1000;
    const Cycles timeout = hang_timeout(config_, layer.job);
    const Cycles deadline = harness_.now() + slowest_ratio * timeout;
    while (!harness_.interrupting() || !harness_.memory_idle()) {
        if (harness_.quiet_cycles() > timeout || harness_.now() > deadline) {
            throw SimulationFault(
                fmt::format("{}: the design hangs in {} on core {}: {}, and no memory access for {} cycles",
                            harness_.plugin().path(), describe(layer), core_,
                            harness_.interrupting() ? "bursts left open" : "no interrupt", harness_.quiet_cycles()));
        }
        harness_.step();
        tick();
    }
}

}  // namespace dlavp::rtl
