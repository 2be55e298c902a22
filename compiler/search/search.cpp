#include "dlavp/compiler/search/search.h"

#include <algorithm>
#include <bit>

#include "dlavp/compiler/search/evolution.h"

namespace dlavp::compiler::search {
namespace {

using schedule::Choices;

/// So many of a population's best are priced whole, which sees what overlaps beyond neighbouring steps.
constexpr std::size_t finalists = 4;
/// A rung must gain this much, so that the gain outweighs the difference between our simple memory and the real one.
constexpr double least_rung_gain = 0.003;
constexpr std::uint64_t lowest_rung = 1024;
constexpr std::uint64_t rungs_per_budget = 32;

/// Four rungs to each doubling.
std::uint64_t rung_after(std::uint64_t bytes) { return bytes + std::bit_floor(bytes) / 4; }

/// Cuts into strips each chain whose tensors are too large for the SRAM to hold them beside their neighbours.
Choices with_strips(schedule::Space& space, Choices choices) {
    for (schedule::StepChoice& choice : choices.steps) choice.strips = 1;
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

class Climb {
public:
    Climb(schedule::Space& space, const Options& options)
        : space_(space), options_(options), evolution_(space, options) {}

    Result run() {
        best_ = evolution_.evaluate({space_.greedy()}).front();
        best_price_ = whole_price(best_);
        if (options_.budget > 0) consider(evolution_.run({best_}, options_.budget), finalists, 0);
        for (std::uint64_t rung = lowest_rung; rung <= space_.target().sram_bytes; rung = rung_after(rung)) {
            if (!climb_to(rung)) break;
        }
        return {best_.choices, evolution_.evaluations()};
    }

private:
    double whole_price(const Individual& individual) {
        if (options_.budget == 0) return individual.total;
        return value_of(price(build_schedule(space_, individual.choices)), options_.objective);
    }

    void consider(const std::vector<Individual>& population, std::size_t count, double least_gain) {
        for (std::size_t i = 0; i < std::min(count, population.size()); ++i) {
            const double priced = whole_price(population[i]);
            if (priced >= best_price_ * (1 - least_gain)) continue;
            best_ = population[i];
            best_price_ = priced;
        }
    }

    /// False if a higher rung has nothing to add.
    bool climb_to(std::uint64_t rung) {
        Choices same = best_.choices;
        same.sram_bytes = rung;
        Choices unstripped = same;
        for (schedule::StepChoice& choice : unstripped.steps) choice.strips = 1;
        std::vector<Individual> founders = evolution_.evaluate({same, unstripped, with_strips(space_, same)});
        const bool promising = std::any_of(founders.begin(), founders.end(), [&](const Individual& founder) {
            return founder.total < best_.total * (1 - least_rung_gain);
        });
        if (promising) consider(evolution_.run(std::move(founders), options_.budget / rungs_per_budget), 1, least_rung_gain);
        return !all_in_sram(space_.draft(unstripped));
    }

    schedule::Space& space_;
    const Options& options_;
    Evolution evolution_;
    Individual best_;
    double best_price_ = 0;
};

}  // namespace

double value_of(const Cost& cost, Objective objective) {
    return objective == Objective::cycles ? cost.cycles : cost.dram_bytes + cost.cycles / 1024;
}

Result find_schedule(schedule::Space& space, const Options& options) {
    if (options.budget == 0 && space.target().sram_bytes == 0) return {space.greedy()};
    return Climb(space, options).run();
}

}  // namespace dlavp::compiler::search
