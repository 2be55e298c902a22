#include "dlavp/platform/run/compilation.h"

#include <fmt/core.h>

#include <filesystem>

#include "dlavp/platform/result/describe.h"
#include "dlavp/platform/run/trial_runs.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/progress.h"

namespace dlavp::platform {
namespace {

constexpr std::size_t default_calibration_limit = 128;

struct Compiled {
    Bytes loadable{};
    Json sections{};
    std::shared_ptr<const compiler::Quantised> quantised{};
};

compiler::schedule::Memories memories_of(const SocSpec& system) {
    compiler::schedule::Memories memories{system.sram.latency, system.sram.width, system.dram.latency, 0};
    if (const auto& dram = system.dram.dram) {
        constexpr double typical_efficiency = 0.9;
        const double row_miss = dram->controller_latency + dram->t_rp + dram->t_rcd + dram->t_cl;
        memories.main_latency =
            1 + static_cast<std::uint32_t>(row_miss * 2e-6 / dram->data_rate * system.clock.hertz());
        memories.main_bytes_per_cycle = typical_efficiency * dram->peak_bytes_per_second() / system.clock.hertz();
    }
    return memories;
}

/// Then the compiler is told nothing of the rest of the platform, so that one loadable serves a whole study of it.
bool serves_every_memory(const compiler::CompileOptions& options) {
    return compiler::schedule::serves_every_memory(options.cores, options.sram_bytes);
}

compiler::CompileOptions compile_options(const Scenario& scenario, const OpenWorkload& workload) {
    compiler::CompileOptions options = scenario.compile;
    const auto cores = static_cast<unsigned>(workload.spec.cores.size());
    options.cores = scenario.cores_per_inference != 0 ? scenario.cores_per_inference
                    : workload.samples == 1           ? cores
                                                      : 1;
    // Each inference in flight has its own share of the SRAM.
    std::uint64_t used_cores = 0;
    for (const WorkloadSpec& other : scenario.workloads) used_cores += other.cores.size();
    options.sram_bytes = scenario.system.sram.size * options.cores / used_cores;
    options.sram_bytes -= options.sram_bytes % loadable::region_alignment;
    if (!serves_every_memory(options)) options.memories = memories_of(scenario.system);
    return options;
}

Compiled compile_afresh(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort) {
    compiler::CompileResult result = compile_graph(scenario, workload, effort);
    Json sections{{"fallbacks", Json::array()}, {"compile", Json::object()}, {"warnings", result.warnings}};
    for (const auto& fallback : result.fallbacks) {
        sections["fallbacks"].push_back(
            {{"node", fallback.node}, {"operator", fallback.operator_name}, {"reason", fallback.reason}});
    }
    for (const auto& statistic : result.statistics) sections["compile"][statistic.name] = statistic.value;
    return {std::move(result.loadable), sections, result.quantised};
}

/// Names all that the compiler may see. Whatever is not known to be hidden from it counts.
std::string compilation_key(const Scenario& scenario, const OpenWorkload& workload) {
    std::vector<std::string> hidden{"platform.technology"};
    hidden.insert(hidden.end(), judging_keys.begin(), judging_keys.end());
    if (serves_every_memory(compile_options(scenario, workload))) {
        hidden.insert(hidden.end(), {"platform.dram.", "platform.host.", "platform.interconnect.", "platform.traffic.",
                                     "platform.link.", "platform.nvdla.clock"});
    }
    const Json settings = describe_settings(scenario.settings, hidden);
    return Digest().add(json_text({workload.spec.key, settings, workload.hashes})).finish();
}

Compiled compile_or_reuse(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort) {
    if (effort.loadable_cache.empty()) return compile_afresh(scenario, workload, effort);
    const std::string stem = effort.loadable_cache + "/" + compilation_key(scenario, workload);
    if (std::filesystem::exists(stem + ".json"))
        return {read_file(stem + ".nvdla"), Json::parse(read_text(stem + ".json"))};
    Compiled compiled = compile_afresh(scenario, workload, effort);
    write_file(stem + ".nvdla", compiled.loadable);
    write_file(stem + ".json", json_text(compiled.sections));
    return compiled;
}

}  // namespace

compiler::CalibrationSource calibration_source(const OpenWorkload& workload) {
    if (workload.calibration.empty()) return {};
    const std::size_t available = workload.calibration.front().count();
    const std::size_t count = std::min(available, workload.spec.calibration_limit.value_or(default_calibration_limit));
    return {count, [=, &workload](std::size_t i) { return sample_at(workload.calibration, i * available / count); }};
}

compiler::CompileResult compile_graph(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort,
                                      bool describe_stages) {
    compiler::CompileOptions options = compile_options(scenario, workload);
    options.threads = effort.jobs;
    options.describe_stages = describe_stages;
    const SocSpec& system = scenario.system;
    const ProgressBar bar(effort.progress, "compiling", 1);
    return compiler::compile(
        *workload.graph, system.config, options, calibration_source(workload),
        [&](std::string_view stage, std::size_t done, std::size_t total) { bar.show(stage, done, total); },
        trial_runs(serves_every_memory(options) ? typical_systems(system) : std::vector{system}, effort.jobs));
}

Json compile_workload(const Scenario& scenario, OpenWorkload& workload, const Effort& effort) {
    Json sections = Json::object();
    if (!workload.loadable) {
        Compiled compiled = compile_or_reuse(scenario, workload, effort);
        workload.loadable = std::make_shared<loadable::Loadable>(
            loadable::read(std::move(compiled.loadable), workload.graph->name, scenario.system.config));
        workload.quantised = compiled.quantised;
        sections = std::move(compiled.sections);
        for (const Json& warning : sections["warnings"]) workload.warnings.push_back(warning);
        sections.erase("warnings");
    }
    workload.hashes["loadable"] = Digest().add(workload.loadable->bytes).finish();
    if (const auto& offload = workload.loadable->program.offload) {
        sections["offload"] = {
            {"total", offload->total}, {"accelerator", offload->accelerator}, {"host", offload->host}};
    }
    return sections;
}

}  // namespace dlavp::platform
