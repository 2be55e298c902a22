#include "dlavp/compiler/search/search.h"

#include <algorithm>
#include <bit>

#include "dlavp/compiler/search/evolution.h"

namespace dlavp::compiler::search {
namespace {

using schedule::Choices;

/// A rung must gain this share in the objective.
constexpr double least_rung_gain = 0.002;
/// The host's time is priced only roughly. So each hardware layer counts for more than its price, and a rung must gain
/// more cycles than the error of the layers that it adds, and of those that may wait for the host.
constexpr double doubt_per_layer = 200;
constexpr double doubt_per_short_layer = 60;
constexpr double negligible_doubt = 0.001;  ///< of the cycles
/// The search seldom gains more than this on the greedy schedule.
constexpr double worth_searching_alone = 1.25;
constexpr std::uint64_t lowest_rung = 1024;
constexpr std::uint64_t rungs_per_budget = 12;

/// Four rungs to each doubling.
std::uint64_t rung_after(std::uint64_t bytes) { return bytes + std::bit_floor(bytes) / 4; }

/// Cuts into strips each chain whose tensors are too large for the SRAM to hold them beside their neighbours.
Choices with_strips(schedule::Space& space, Choices choices, std::uint8_t turns) {
    for (schedule::StepChoice& choice : choices.steps) {
        choice.strips = 1;
        choice.turns = turns;
    }
    const std::vector<schedule::StepChoice> alternatives = space.alternatives(choices);
    const schedule::Draft draft = space.draft(choices);
    for (const schedule::Step& step : draft.plan.steps) {
        const schedule::BufferId output = schedule::buffer_of(step.output.at);
        if (alternatives[step.id].strips == 1 || draft.sram.offsets[output]) continue;
        const std::uint64_t strips = 3 * draft.plan.buffers[output].bytes / choices.sram_bytes + 1;
        if (strips <= step.output.size.height / 4) {
            choices.steps[step.id].strips = static_cast<std::uint8_t>(std::clamp<std::uint64_t>(strips, 2, UINT8_MAX));
        }
    }
    return choices;
}

bool all_in_sram(const schedule::Draft& draft) {
    const auto stays = [&](const schedule::Piece& piece) {
        if (piece.step.host) return true;
        const schedule::BufferId output = schedule::buffer_of(piece.step.output.at);
        const bool spills =
            draft.plan.buffers[output].use == schedule::Buffer::Use::activation && !draft.sram.offsets[output];
        return !spills && (piece.weights_in_sram || piece.tiling.weight_bytes == 0);
    };
    return std::all_of(draft.pieces.begin(), draft.pieces.end(), stays);
}

/// The best schedule so far with some memories, and the ways to better it.
class Climb {
public:
    Climb(schedule::Space& space, const Options& options, MemoryPair memories, const Choices& start)
        : space_(space),
          options_(options),
          memories_(memories),
          evolution_(space, options, memories),
          best_(evolution_.evaluate({start}).front()),
          best_cost_(price(build_schedule(space, start), memories)) {}

    Result result() const { return {best_.choices, evolution_.evaluations()}; }

    void evolve() {
        if (options_.budget > 0) consider(evolution_.run({best_}, options_.budget), 0);
    }

    /// Small layers can keep one host too busy for a second core to help.
    void try_one_core() {
        Choices alone = space_.greedy();
        alone.one_core = true;
        std::vector<Individual> candidates = evolution_.evaluate({alone});
        if (candidates.front().total > best_.total * worth_searching_alone) return;
        if (options_.budget > 0) candidates = evolution_.run(candidates, options_.budget);
        consider(candidates, 0);
    }

    /// False if a higher rung has nothing to add.
    bool try_sram(std::uint64_t rung) {
        Choices same = best_.choices;
        same.sram_bytes = rung;
        Choices unstripped = same;
        for (schedule::StepChoice& choice : unstripped.steps) choice.strips = 1;
        std::vector<Individual> founders =
            evolution_.evaluate({same, unstripped, with_strips(space_, same, 0), with_strips(space_, same, 1)});
        const bool promising = std::any_of(founders.begin(), founders.end(), [&](const Individual& founder) {
            return founder.total < best_.total * (1 - least_rung_gain);
        });
        if (promising) {
            std::vector<Individual> candidates{evolution_.run(founders, options_.budget / rungs_per_budget).front()};
            for (const Individual& founder : founders) {
                const auto is_listed = [&](const Individual& other) { return other.total == founder.total; };
                if (std::none_of(candidates.begin(), candidates.end(), is_listed)) candidates.push_back(founder);
            }
            consider(candidates, least_rung_gain);
        }
        return !all_in_sram(space_.draft(unstripped));
    }

private:
    /// By how many cycles a price may flatter, against that of the best so far.
    double doubt(const Cost& cost) const {
        const double added_layers = std::max(0.0, cost.layers - best_cost_.layers);
        double of_host = cost.short_layers * doubt_per_short_layer;
        if (of_host < negligible_doubt * cost.mean_cycles()) of_host = 0;
        // Where memory is fast, fewer writes are all that there is to gain.
        const double least = cost.written_bytes < best_cost_.written_bytes ? 0 : doubt_per_layer;
        return least + added_layers * doubt_per_layer + of_host;
    }

    bool improves(const Cost& cost, double least_gain) const {
        const Objective objective = options_.objective;
        const double margin = least_gain > 0 ? doubt(cost) : 0;
        const auto fast_enough = [&](double cycles, double best) {
            return objective != Objective::cycles || cycles + margin <= best;
        };
        return value_of(cost, objective) < value_of(best_cost_, objective) * (1 - least_gain) &&
               std::equal(cost.cycles.begin(), cost.cycles.end(), best_cost_.cycles.begin(), fast_enough);
    }

    /// Prices the candidates whole, and takes the first that improves on the best so far.
    void consider(const std::vector<Individual>& candidates, double least_gain) {
        for (const Individual& candidate : candidates) {
            if (candidate.total >= best_.total * (1 - least_gain)) continue;
            const Cost cost = price(build_schedule(space_, candidate.choices), memories_);
            if (!improves(cost, least_gain)) continue;
            best_ = candidate;
            best_cost_ = cost;
            return;
        }
    }

    schedule::Space& space_;
    const Options& options_;
    MemoryPair memories_;
    Evolution evolution_;
    Individual best_;
    Cost best_cost_;
};

Result without_sram(schedule::Space& space, const Options& options) {
    if (options.budget == 0 && space.target().cores == 1) return {space.greedy()};
    Climb climb(space, options, schedule::priced_memories, space.greedy());
    climb.evolve();
    if (space.target().cores > 1) climb.try_one_core();
    return climb.result();
}

}  // namespace

double value_of(const Cost& cost, Objective objective) {
    if (objective == Objective::dram_bytes) return cost.dram_bytes + cost.mean_cycles() / 1024;
    return cost.mean_cycles() + cost.dram_bytes * schedule::cycles_per_dram_byte +
           cost.broken_lines * schedule::cycles_per_broken_line + cost.layers * doubt_per_layer;
}

Result find_schedule(schedule::Space& space, const Options& options) {
    Result plain = without_sram(space, options);
    if (space.target().sram_bytes < lowest_rung) return plain;
    Climb climb(space, options, only_beside_sram, plain.choices);
    for (std::uint64_t rung = lowest_rung; rung <= space.target().sram_bytes && climb.try_sram(rung);) {
        rung = rung_after(rung);
    }
    return {climb.result().choices, plain.evaluations + climb.result().evaluations};
}

}  // namespace dlavp::compiler::search
