#include "dlavp/platform/run/trial_runs.h"

#include <numeric>

#include "dlavp/platform/workloads/network/plan.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"

namespace dlavp::platform {
namespace {

/// A network that keeps the host busy for longer would take too long to try many times.
constexpr std::uint64_t most_trial_instructions = 400'000'000;

std::uint64_t trial_cycles(SocSpec system, Bytes bytes) {
    system.mode = Mode::timing;
    system.cosimulation = {};
    system.host.gdb_port.reset();
    const loadable::Loadable loadable = loadable::read(std::move(bytes), "a trial", system.config);
    // The limit counts afresh for each step of the host.
    std::uint64_t stretches = 1;
    for_each_task(loadable.program, [&](const loadable::Task& task) { stretches += task.steps.size(); });
    system.host.instruction_limit = most_trial_instructions / stretches;
    NetworkJob workload{.loadable = &loadable, .cores = std::vector<std::uint32_t>(loadable.program.cores)};
    std::iota(workload.cores.begin(), workload.cores.end(), 0);
    return simulate(system, {&workload, 1}).workloads.front().first.total_cycles;
}

}  // namespace

std::vector<SocSpec> typical_systems(const SocSpec& system) {
    return {{.config = system.config, .dram = {.latency = compiler::schedule::fast_latency}},
            {.config = system.config, .dram = {.dram = default_dram()}}};
}

compiler::TrialRuns trial_runs(std::vector<SocSpec> systems, unsigned jobs) {
    return [systems = std::move(systems), jobs](std::size_t count, const std::function<Bytes(std::size_t)>& loadable) {
        std::vector cycles(count, std::vector<std::uint64_t>(systems.size()));
        const auto run = [&](std::size_t i) {
            return to_message(trial_cycles(systems[i % systems.size()], loadable(i / systems.size())));
        };
        try {
            run_in_children(count * systems.size(), {.jobs = jobs}, run, [&](std::size_t i, const ChildOutcome& end) {
                cycles[i / systems.size()][i % systems.size()] = from_message<std::uint64_t>(end.value());
            });
        } catch (const InputError&) {
            cycles.clear();
        } catch (const SimulationFault&) {
            cycles.clear();
        }
        return cycles;
    };
}

}  // namespace dlavp::platform
