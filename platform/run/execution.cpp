#include "dlavp/platform/run/execution.h"

#include <cmath>

#include "dlavp/models/cpu_host/host_parameters.h"
#include "dlavp/platform/result/describe.h"
#include "dlavp/platform/workloads/network/message.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/progress.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// After the first inference, each core times this many more, which is enough for a steady rate.
constexpr std::size_t timed_samples_per_core = 4;
/// Fewer samples do not repay the start of another process.
constexpr std::size_t least_samples_per_process = 4;

/// Consecutive samples of one workload.
struct Slice {
    const ReadyWorkload* workload = nullptr;
    std::size_t first = 0;
    std::size_t count = 0;
};

/// Deadlines and workloads that disturb each other need every frame timed. Cores that take samples of their own need
/// enough to keep them all busy, so a few samples are then repeated.
std::size_t timed_samples(const Scenario& scenario, const ReadyWorkload& workload) {
    if (scenario.system.mode == Mode::functional) return 0;
    constexpr std::uint64_t most_seconds = cpu_host::longest_simulation / bus::second;
    if (workload.spec.rate > 0 && static_cast<double>(workload.samples) > workload.spec.rate * most_seconds) {
        scenario.refuse(workload.spec.key + ".rate",
                        fmt::format("{} frames at this rate exceed the limit of {} simulated seconds",
                                    with_commas(workload.samples), with_commas(most_seconds)),
                        "raise the rate, or set 'limit'");
    }
    if (workload.spec.rate > 0 || scenario.workloads.size() > 1) return workload.samples;
    const std::size_t steady = 1 + timed_samples_per_core * workload.spec.cores.size();
    const bool spread =
        workload.samples > 1 && workload.spec.cores.size() >= std::size_t{2} * workload.loadable->program.cores;
    return spread ? steady : std::min(workload.samples, steady);
}

NetworkJob workload_for(const Slice& slice, bool timed, const ProgressBar& bar) {
    const ReadyWorkload& ready = *slice.workload;
    NetworkJob workload{.loadable = ready.loadable.get(), .cores = ready.spec.cores, .samples = slice.count};
    if (timed && ready.spec.rate > 0) workload.period = std::llround(bus::second / ready.spec.rate);
    if (ready.outputs && (!ready.inputs.empty() || !ready.raw_inputs.empty())) {
        workload.inputs = [&ready, slice](std::uint64_t sample) {
            return SampleData{sample_at(ready.inputs, (slice.first + sample) % ready.samples), ready.raw_inputs};
        };
    }
    workload.outputs = [&ready, &bar, slice](std::uint64_t sample, const SampleData& data) {
        if (ready.outputs && slice.first + sample < ready.samples) ready.outputs->write(slice.first + sample, data);
        bar.advance();
    };
    return workload;
}

/// Each plan is one process. The timed one, if there is any, comes first.
std::vector<std::vector<Slice>> plan_processes(const Scenario& scenario, const std::vector<ReadyWorkload>& workloads,
                                               unsigned jobs) {
    std::vector<std::vector<Slice>> plans(scenario.system.mode == Mode::functional ? 0 : 1);
    for (const ReadyWorkload& workload : workloads) {
        const std::size_t timed = timed_samples(scenario, workload);
        if (timed > 0) plans.front().push_back({&workload, 0, timed});
        const std::size_t rest =
            scenario.system.mode == Mode::timing ? 0 : workload.samples - std::min(timed, workload.samples);
        const std::size_t parts = std::min<std::size_t>(jobs, bus::divide_up(rest, least_samples_per_process));
        for (std::size_t part = 0; part < parts; ++part) {
            const std::size_t first = rest * part / parts;
            plans.push_back({{&workload, timed + first, rest * (part + 1) / parts - first}});
        }
    }
    return plans;
}

std::string pack_findings(Findings findings) {
    return pack_measurements(std::move(findings.measured)) +
           exact_text(Json::array({std::move(findings.system), std::move(findings.workload)}));
}

Findings unpack_findings(std::string_view message) {
    Measurements measured = unpack_measurements(message);
    Json sections = Json::parse(message);
    return {std::move(measured), std::move(sections.at(0)), std::move(sections.at(1))};
}

Execution describe_findings(const Scenario& scenario, Findings findings, const Technology& technology, Detail detail) {
    const Measurements& measured = findings.measured;
    Execution execution{.workloads = std::vector(scenario.workloads.size(), Json::object()),
                        .warnings = measured.warnings};
    if (scenario.system.mode != Mode::functional) {
        execution.system = describe_system(scenario, measured, technology);
        for (std::size_t i = 0; i < execution.workloads.size(); ++i) {
            execution.workloads[i] = describe_timing(scenario.system, measured.workloads.at(i),
                                                     scenario.workloads[i].rate, detail != Detail::totals);
        }
        if (detail == Detail::graph) execution.graph = describe_graph(measured.workloads.front());
    }
    move_members(execution.system, std::move(findings.system));
    move_members(execution.workloads.front(), std::move(findings.workload));
    return execution;
}

}  // namespace

Execution blank_execution(const Scenario& scenario) {
    Measurements nothing{.workloads = std::vector<WorkloadMeasurements>(scenario.workloads.size()),
                         .traffic_bytes = std::vector<std::uint64_t>(scenario.system.traffic.size())};
    return describe_findings(scenario, {std::move(nothing)}, {}, Detail::layers);
}

Execution execute_in_child(const Scenario& scenario, const Technology& technology, Detail detail,
                           const std::function<Findings()>& simulation) {
    const std::string message = run_in_child([&] { return pack_findings(simulation()); });
    return describe_findings(scenario, unpack_findings(message), technology, detail);
}

Execution execute(const Scenario& scenario, const std::vector<ReadyWorkload>& workloads, const Technology& technology,
                  const Effort& effort, const std::string& folder) {
    const std::vector<std::vector<Slice>> plans = plan_processes(scenario, workloads, effort.jobs);
    std::size_t samples = 0;
    for (const std::vector<Slice>& plan : plans) {
        for (const Slice& slice : plan) samples += slice.count;
    }
    const ProgressBar bar(effort.progress, "simulating", samples);
    const auto simulate_plan = [&](std::size_t index) {
        const bool timed = index == 0 && scenario.system.mode != Mode::functional;
        SocSpec system = scenario.system;
        if (!timed) system.mode = Mode::functional;
        if (index != 0) system.host.gdb_port.reset();
        if (index == 0) system.cosimulation.folder = folder;
        std::vector<NetworkJob> list;
        for (const Slice& slice : plans[index]) list.push_back(workload_for(slice, timed, bar));
        return pack_findings({simulate(system, list)});
    };
    Execution execution;
    run_in_children(
        plans.size(), {.jobs = effort.jobs}, simulate_plan, [&](std::size_t index, const ChildOutcome& outcome) {
            const std::string& message = outcome.value();
            if (index == 0)
                execution = describe_findings(scenario, unpack_findings(message), technology, effort.detail);
        });
    return execution;
}

}  // namespace dlavp::platform
