#include "dlavp/compiler/schedule/search/search.h"

#include <algorithm>
#include <bit>
#include <set>

#include "dlavp/compiler/schedule/search/evolution.h"

namespace dlavp::compiler::search {
namespace {

using schedule::Choices;

/// A rung must gain this share in the objective.
constexpr double least_rung_gain = 0.002;
/// The host's time is priced only roughly, so each hardware layer counts for more than its price.
constexpr double doubt_per_layer = 200;
/// By how much prices may misjudge two schedules for the same cores, and two greedy ones for different cores.
constexpr double doubt_among_finalists = 1.1;
constexpr double doubt_among_cores = 1.25;
/// Prices leave out the host's cold caches, which weigh on a short inference.
constexpr double doubtful_cycles = 20'000;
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

template <typename Cycles>
bool is_never_slower(const Cycles& ours, const Cycles& theirs) {
    return std::equal(ours.begin(), ours.end(), theirs.begin(), std::less_equal());
}

struct Finalist {
    Choices choices{};
    Cost cost{};

    bool may_beat(const Finalist& other, double doubt) const {
        return cost.mean_cycles() <= other.cost.mean_cycles() * doubt + doubtful_cycles;
    }
};

/// The best schedule so far with some memories, and the ways to better it.
class Climb {
public:
    Climb(schedule::Space& space, const Options& options, MemoryPair memories, const Finalist& start)
        : space_(space),
          options_(options),
          memories_(memories),
          evolution_(space, options, memories),
          best_(evolution_.evaluate({start.choices}).front()),
          best_cost_(start.cost) {}

    Finalist best() const { return {best_.choices, best_cost_}; }
    std::uint64_t evaluations() const { return evolution_.evaluations(); }

    void evolve() { consider(evolution_.run({best_}, options_.budget), 0); }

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
    bool improves(const Cost& cost, double least_gain) const {
        const Objective objective = options_.objective;
        return value_of(cost, objective) < value_of(best_cost_, objective) * (1 - least_gain) &&
               (objective != Objective::cycles || is_never_slower(cost.cycles, best_cost_.cycles));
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

/// No climb depends on a later one, or on the size of the SRAM beyond its rung. So the finalists for a smaller target
/// or budget are all among those for a larger.
class Contest {
public:
    Contest(schedule::Space& space, const Options& options)
        : space_(space),
          options_(options),
          memories_(schedule::serves_every_memory(space.target().cores, space.target().sram_bytes)
                        ? schedule::priced_memories
                        : own_memory) {}

    Result run() {
        if (options_.budget == 0 && memories_ != own_memory) return {space_.greedy()};
        const Finalist greedy = priced(space_.greedy(), memories_);
        search_from(greedy);
        // Small layers can keep one host too busy for more cores to help, and large ones a DRAM.
        for (Choices fewer = greedy.choices; fewer.cores > 1;) {
            fewer.cores = std::bit_floor(fewer.cores - 1);
            const Finalist start = priced(fewer, memories_);
            if (start.may_beat(greedy, doubt_among_cores)) search_from(start);
        }
        return {winner(), evaluations_};
    }

private:
    Finalist priced(const Choices& choices, MemoryPair memories) {
        return {choices, price(build_schedule(space_, choices), memories)};
    }

    void enter(const Finalist& finalist) {
        const auto same = [&](const Finalist& other) { return other.choices == finalist.choices; };
        if (std::none_of(finalists_.begin(), finalists_.end(), same)) finalists_.push_back(finalist);
    }

    void search_from(Finalist best) {
        const std::set<std::uint64_t> budgets{0, std::min(options_.usual_budget, options_.budget), options_.budget};
        for (const std::uint64_t budget : budgets) {
            const Options options{.objective = options_.objective, .budget = budget, .threads = options_.threads};
            if (budget > 0) best = evolved(best, options);
            enter(best);
            climb_ladder(best, options);
        }
    }

    Finalist evolved(const Finalist& start, const Options& options) {
        const MemoryPair both = schedule::priced_memories;
        Climb climb(space_, options, both, memories_ == both ? start : priced(start.choices, both));
        climb.evolve();
        evaluations_ += climb.evaluations();
        return memories_ == both ? climb.best() : priced(climb.best().choices, memories_);
    }

    void climb_ladder(const Finalist& start, const Options& options) {
        if (space_.target().sram_bytes < lowest_rung) return;
        Climb climb(space_, options, memories_, start);
        bool gains_more = true;
        for (std::uint64_t rung = lowest_rung; gains_more && rung <= space_.target().sram_bytes;
             rung = rung_after(rung)) {
            gains_more = climb.try_sram(rung);
            enter(climb.best());
        }
        evaluations_ += climb.evaluations();
    }

    Choices winner() const {
        const auto value = [&](const Finalist& each) { return value_of(each.cost, options_.objective); };
        const Finalist& cheapest = *std::ranges::min_element(finalists_, {}, value);
        if (!options_.judge || options_.objective != Objective::cycles) return cheapest.choices;
        std::vector<Choices> close;
        for (const Finalist& each : finalists_) {
            const auto is_far_ahead = [&](const Finalist& other) {
                return other.choices.cores == each.choices.cores && !each.may_beat(other, doubt_among_finalists);
            };
            if (std::ranges::none_of(finalists_, is_far_ahead)) close.push_back(each.choices);
        }
        if (close.size() == 1) return close.front();
        const std::vector<std::vector<std::uint64_t>> cycles = options_.judge(close);
        if (cycles.empty()) return cheapest.choices;
        std::size_t fastest = 0;
        for (std::size_t i = 1; i < close.size(); ++i) {
            if (is_never_slower(cycles[i], cycles[fastest])) fastest = i;
        }
        return close[fastest];
    }

    schedule::Space& space_;
    const Options& options_;
    MemoryPair memories_;  ///< of the finalists' costs
    std::vector<Finalist> finalists_;
    std::uint64_t evaluations_ = 0;
};

}  // namespace

double value_of(const Cost& cost, Objective objective) {
    if (objective == Objective::dram_bytes) return cost.dram_bytes + cost.mean_cycles() / 1024;
    return cost.mean_cycles() + cost.dram_bytes * schedule::cycles_per_dram_byte +
           cost.broken_lines * schedule::cycles_per_broken_line + cost.layers * doubt_per_layer;
}

Result find_schedule(schedule::Space& space, const Options& options) { return Contest(space, options).run(); }

}  // namespace dlavp::compiler::search
