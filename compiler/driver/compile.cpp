#include "dlavp/compiler/driver/compile.h"

#include <algorithm>
#include <functional>
#include <stdexcept>

#include "dlavp/compiler/decoding/decoding.h"
#include "dlavp/compiler/driver/modes/modes.h"
#include "dlavp/compiler/driver/modes/weight_formats.h"
#include "dlavp/compiler/driver/nvidia_limits.h"
#include "dlavp/compiler/emit/emit.h"
#include "dlavp/compiler/match/match.h"
#include "dlavp/compiler/precision/mix.h"
#include "dlavp/compiler/quantise/quantise.h"
#include "dlavp/compiler/schedule/check/check.h"
#include "dlavp/compiler/schedule/search/search.h"
#include "dlavp/firmware/loadable/host/write.h"
#include "dlavp/support/error.h"

namespace dlavp::compiler {
namespace {

constexpr std::uint64_t standard_budget = 600;
constexpr std::uint64_t standard_budget_per_step = 4;
constexpr std::uint64_t thorough_factor = 10;

bool is_all_promoted(const net::Network& network) {
    return std::ranges::all_of(network.tensors, [](const auto& tensor) { return tensor.dense || tensor.promoted; });
}

class Compilation {
public:
    Compilation(const Graph& graph, const arch::Config& config, const CompileOptions& options,
                const CompileProgress& progress, const TrialRuns& trial_runs)
        : graph_(graph), config_(config), options_(options), progress_(progress), trial_runs_(trial_runs) {
        const bool fp16 = options.precision == CompileOptions::Precision::fp16;
        if ((fp16 || is_mixed()) && !config.fp16) {
            refuse(graph.name, "this configuration has no fp16; choose nv_full, set platform.nvdla.fp16, or use int8");
        }
        if (!has_packing(config, options.weights))
            refuse(graph.name, "this configuration has no {} weights", arch::facts_of(options.weights).name);
        target_ = {config, fp16 ? arch::Precision::fp16 : arch::Precision::int8, options.cores,
                   config.sram_port != 0 ? options.sram_bytes : 0, options.memories};
        if (options.nvidia_driver) limit_for_nvidia(target_);
    }

    CompileResult run(const CalibrationSource& calibration) {
        describe("graph", graph_);
        const net::Network network = matched();
        const QuantiseOptions options = quantise_options(calibration);
        Calibrated measured = calibrate(network, target_.config, options);
        if (is_mixed()) mix_precisions(measured);
        if (is_mixed() && is_all_promoted(measured.network)) return in_fp16(calibration);
        result_.quantised = lowered(std::move(measured), options);
        const net::Network* calibrated = calibration.count > 0 && !is_mixed() ? &network : nullptr;
        if (options_.prompt_tokens == 0) {
            result_.loadable = loadable_of(std::identity(), calibrated);
            return std::move(result_);
        }
        result_.prompt_loadable = loadable_of(
            [&](const auto& whole) { return decoding::prompt_program(whole, target_.config, options_.prompt_tokens); },
            calibrated);
        result_.loadable =
            loadable_of([&](const auto& whole) { return decoding::step_program(whole, target_.config); }, calibrated);
        return std::move(result_);
    }

private:
    bool is_mixed() const { return options_.precision == CompileOptions::Precision::mixed; }

    /// A network that is matched for fp16 needs none of the layers that only serve int8's scales.
    CompileResult in_fp16(const CalibrationSource& calibration) const {
        CompileOptions options = options_;
        options.precision = CompileOptions::Precision::fp16;
        CompileResult result = Compilation(graph_, config_, options, progress_, trial_runs_).run(calibration);
        const std::vector<net::TensorInfo>& tensors = result.quantised->network.tensors;
        const auto count = std::ranges::count(tensors, false, &net::TensorInfo::dense);
        result.statistics.push_back({"fp16_tensors", static_cast<double>(count)});
        result.statistics.push_back({"fp16_mac_share", 1});
        return result;
    }

    /// It gives what a loadable runs of the whole program.
    using Part = std::function<program::Program(const program::Program&)>;

    Bytes loadable_of(const Part& part, const net::Network* calibrated) {
        const program::Program program = part(result_.quantised->program);
        describe("program", program);
        const schedule::Schedule schedule = scheduled(program, part, calibrated);
        describe("schedule", schedule);
        report("emitting");
        return written(program, schedule, options_.threads);
    }

    void report(std::string_view stage, std::size_t done = 0, std::size_t total = 1) const {
        if (progress_) progress_(stage, done, total);
    }

    template <typename Representation>
    void describe(const char* name, const Representation& representation) {
        if (options_.describe_stages) result_.stages.push_back({name, to_string(representation)});
    }

    template <typename Number>
    void note(const char* name, Number value) {
        std::erase_if(result_.statistics, [&](const auto& earlier) { return earlier.name == name; });
        result_.statistics.push_back({name, static_cast<double>(value)});
    }

    net::Network matched() {
        report("matching");
        MatchResult found =
            match(graph_, target_.config,
                  {.rewrite = options_.match == CompileOptions::Match::rewrite, .precision = target_.precision});
        const std::size_t total = graph_.origins.size();
        result_.offload = {total, total - found.fallbacks.size(), found.fallbacks.size()};
        for (const HostFallback& fallback : found.fallbacks) {
            const Origin& origin = graph_.origins[fallback.origin];
            result_.fallbacks.push_back({origin.name, origin.type, fallback.reason});
        }
        if (!found.limit.empty()) result_.warnings.push_back("rewriting stopped at its limit: " + found.limit);
        note("match_terms", found.terms);
        note("match_direct_host_nodes", found.direct.host_nodes);
        const double cycles = found.chosen.estimated_cycles;
        note("match_gain", cycles > 0 ? found.direct.estimated_cycles / cycles : 1);
        if (options_.nvidia_driver) limit_for_nvidia(found.network);
        choose_modes(found.network);
        describe("network", found.network);
        return std::move(found.network);
    }

    void choose_modes(net::Network& network) const {
        using Winograd = CompileOptions::Winograd;
        modes::fuse_element_wise(network, target_.config, target_.precision);
        modes::choose_depthwise(network, target_.config, target_.precision);
        const bool fp16 = target_.precision == arch::Precision::fp16;
        if (!fp16) modes::choose_weight_formats(network, target_.config, options_.weights);
        if (options_.winograd == Winograd::all || (options_.winograd == Winograd::fp16 && fp16)) {
            modes::choose_winograd(network, target_.config, target_.precision);
        }
    }

    void mix_precisions(Calibrated& calibrated) {
        report("choosing precisions");
        precision::mix(calibrated, target_, options_.cosine);
        double all = 0;
        double promoted = 0;
        for (const net::Layer& layer : calibrated.network.layers) {
            all += static_cast<double>(layer.macs);
            if (calibrated.network.tensors[layer.output].promoted) promoted += static_cast<double>(layer.macs);
        }
        note("fp16_tensors", std::ranges::count_if(calibrated.network.tensors, &net::TensorInfo::promoted));
        note("fp16_mac_share", all > 0 ? promoted / all : 0);
    }

    QuantiseOptions quantise_options(const CalibrationSource& calibration) const {
        if (is_mixed() && calibration.count == 0)
            refuse(graph_.name, "mixed precision is chosen from data, and there is none; set workload.calibration");
        return {.precision = target_.precision,
                .ranges = options_.ranges,
                .mixed = is_mixed(),
                .plain_outputs = options_.nvidia_driver,
                .threads = options_.threads,
                .sample_count = calibration.count,
                .sample = calibration.sample,
                .progress = [this](std::size_t done, std::size_t total) { report("calibrating", done, total); }};
    }

    std::shared_ptr<const Quantised> lowered(Calibrated calibrated, const QuantiseOptions& options) {
        Quantised found = lower(std::move(calibrated), target_.config, options);
        if (options_.nvidia_driver) limit_for_nvidia(found.program);
        result_.warnings.insert(result_.warnings.end(), found.warnings.begin(), found.warnings.end());
        return std::make_shared<Quantised>(std::move(found));
    }

    Bytes written(const program::Program& program, const schedule::Schedule& schedule, unsigned threads) const {
        if (const auto fault = find_fault(schedule)) throw std::logic_error("the schedule is unsound: " + *fault);
        loadable::Program emitted = emit(program, schedule, threads);
        emitted.config = config_;
        emitted.offload = {result_.offload.total, result_.offload.accelerator, result_.offload.host};
        return loadable::write(emitted);
    }

    search::Options search_options(std::size_t steps) const {
        const std::uint64_t standard = standard_budget + standard_budget_per_step * steps;
        std::uint64_t budget = standard;
        if (options_.search == CompileOptions::Search::thorough) budget *= thorough_factor;
        if (options_.search_budget != 0) budget = options_.search_budget;
        if (options_.search == CompileOptions::Search::off) budget = 0;
        return {options_.objective, budget, standard, options_.threads};
    }

    auto tried(schedule::Space& space, std::span<const schedule::Choices> candidates) const {
        // Drafting changes the space, so it is done before the callback, which several threads may call.
        std::vector<schedule::Draft> drafts;
        for (const schedule::Choices& choices : candidates) drafts.push_back(space.draft(choices));
        return trial_runs_(drafts.size(), [&](std::size_t i) {
            return written(space.program(), build_schedule(space, drafts[i]), 1);
        });
    }

    /// The time of host operators follows the scales, and no schedule may depend on calibration.
    auto tried_uncalibrated(const net::Network& network, const Part& part,
                            std::span<const schedule::Choices> candidates) const {
        Quantised blank = quantise(
            network, target_.config,
            {.precision = target_.precision, .plain_outputs = options_.nvidia_driver, .threads = options_.threads});
        if (options_.nvidia_driver) limit_for_nvidia(blank.program);
        const program::Program program = part(blank.program);
        schedule::Space space(target_, program);
        return tried(space, candidates);
    }

    /// `calibrated` is the network that the program came from, if samples went into it.
    schedule::Schedule scheduled(const program::Program& program, const Part& part, const net::Network* calibrated) {
        report("scheduling");
        schedule::Space space(target_, program);
        // A network that is beyond the limits is refused before any search.
        schedule::Schedule greedy = build_schedule(space, space.greedy());
        const std::vector<schedule::Step>& steps = space.lowered().steps;
        const bool uses_host = std::ranges::any_of(steps, [](const auto& step) { return step.host() != nullptr; });
        search::Options options = search_options(steps.size());
        if (trial_runs_) {
            options.run_trials = [&](std::span<const schedule::Choices> candidates) {
                return calibrated && uses_host ? tried_uncalibrated(*calibrated, part, candidates)
                                               : tried(space, candidates);
            };
        }
        const search::Result found = find_schedule(space, options);
        const search::Cost greedy_cost = options.budget > 0 ? search::cost_of(greedy) : search::Cost{};
        schedule::Schedule chosen =
            found.choices == space.greedy() ? std::move(greedy) : build_schedule(space, found.choices);

        const search::Bounds bounds = search::bounds_of(space);
        note("mac_bound_cycles", bounds.macs);
        note("bandwidth_bound_cycles", bounds.bandwidth);
        note("sram_bytes_used",
             chosen.pool_bytes[schedule::sram_activations] + chosen.pool_bytes[schedule::sram_weights]);
        note("staged_weight_bytes", chosen.staged_bytes);
        note("search_evaluations", found.evaluations);
        if (options.budget > 0 && greedy_cost.mean_cycles() > 0)
            note_gain(greedy_cost, search::cost_of(chosen), bounds, options.objective);
        return chosen;
    }

    void note_gain(const search::Cost& greedy, const search::Cost& chosen, const search::Bounds& bounds,
                   Objective objective) {
        note("greedy_cycles", greedy.mean_cycles());
        note("priced_cycles", chosen.mean_cycles());
        note("greedy_dram_bytes", greedy.dram_bytes);
        note("priced_dram_bytes", chosen.dram_bytes);
        note("search_gain", objective == Objective::cycles ? greedy.mean_cycles() / chosen.mean_cycles()
                            : objective == Objective::energy
                                ? greedy.value(objective) / chosen.value(objective)
                                : std::max(greedy.dram_bytes, 1.0) / std::max(chosen.dram_bytes, 1.0));
        note("share_of_mac_bound", bounds.macs / chosen.mean_cycles());
        note("share_of_bandwidth_bound", bounds.bandwidth / chosen.mean_cycles());
    }

    const Graph& graph_;
    const arch::Config& config_;
    const CompileOptions& options_;
    const CompileProgress& progress_;
    const TrialRuns& trial_runs_;
    Target target_;
    CompileResult result_;
};

}  // namespace

CompileResult compile(const Graph& graph, const arch::Config& config, const CompileOptions& options,
                      const CalibrationSource& calibration, const CompileProgress& progress,
                      const TrialRuns& trial_runs) {
    return Compilation(graph, config, options, progress, trial_runs).run(calibration);
}

}  // namespace dlavp::compiler
