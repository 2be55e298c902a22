#include "dlavp/compiler/schedule/search/evolution.h"

#include <algorithm>
#include <numeric>

#include "dlavp/compiler/schedule/rewrites.h"

namespace dlavp::compiler::search {
namespace {

using schedule::Choices;
using schedule::StepChoice;

constexpr std::size_t population_size = 16;
constexpr std::size_t offspring_count = 12;
constexpr std::size_t steps_per_mutation = 8;
/// Genomes whose pieces are all known cost no evaluations, so the steps of all generations have a limit too.
constexpr std::uint64_t generation_steps_per_evaluation = 6;
constexpr std::uint64_t most_stalled_generations = 30;
constexpr std::uint8_t most_strips = 16;

constexpr std::array ranked_genes{&StepChoice::input_form, &StepChoice::fusion,      &StepChoice::variant,
                                  &StepChoice::order,      &StepChoice::strip_order, &StepChoice::sharing,
                                  &StepChoice::tiling};

}  // namespace

// NOLINTNEXTLINE(cert-msc32-c,cert-msc51-cpp): the same program must always give the same schedule.
Evolution::Evolution(schedule::Space& space, const Options& options, MemoryPair memories)
    : space_(space), objective_(options.objective), evaluator_(space.target(), memories, options.threads) {
    const schedule::Plan& plan = space.lowered();
    loci_.resize(plan.steps.size());
    std::iota(loci_.begin(), loci_.end(), 0);
    const auto readers = sole_readers(space.target(), plan);
    for (std::size_t id = 0; id < readers.size(); ++id) {
        const std::optional<std::size_t> reader = readers[id];
        if (reader && can_feed_pool(space.target(), plan.steps[id], plan.steps[*reader])) loci_[*reader] = id;
    }
}

std::vector<Individual> Evolution::evaluate(const std::vector<Choices>& genomes) {
    std::vector<schedule::Draft> drafts;
    drafts.reserve(genomes.size());
    for (const Choices& genome : genomes) drafts.push_back(space_.draft(genome));
    const std::vector<std::vector<Cost>> costs = evaluator_.cost_of(drafts, loci_.size());

    std::vector<Individual> individuals;
    for (std::size_t i = 0; i < genomes.size(); ++i) {
        Individual individual{genomes[i], std::vector<double>(loci_.size())};
        for (std::size_t id = 0; id < loci_.size(); ++id) {
            const double value = costs[i][id].value(objective_);
            individual.costs[loci_[id]] += value;
            individual.total += value;
        }
        individuals.push_back(std::move(individual));
    }
    return individuals;
}

void Evolution::add_to_population(std::vector<Individual> newcomers) {
    std::move(newcomers.begin(), newcomers.end(), std::back_inserter(population_));
    std::stable_sort(population_.begin(), population_.end(),
                     [](const Individual& a, const Individual& b) { return a.total < b.total; });
    // Genomes of one cost are almost always one schedule.
    const auto same = [](const Individual& a, const Individual& b) { return a.total == b.total; };
    population_.erase(std::unique(population_.begin(), population_.end(), same), population_.end());
    if (population_.size() > population_size) population_.resize(population_size);
}

Choices Evolution::crossed(const Individual& first_parent, const Individual& second_parent,
                           std::size_t longest_stretch) {
    std::vector<bool> from_second(loci_.size());
    for (std::size_t first = 0, end = 0; first < loci_.size(); first = end) {
        end = std::min(first + 1 + below(longest_stretch), loci_.size());
        double gain = 0;
        for (std::size_t locus = first; locus < end; ++locus)
            gain += first_parent.costs[locus] - second_parent.costs[locus];
        for (std::size_t locus = first; locus < end; ++locus) from_second[locus] = gain > 0;
    }
    Choices child = first_parent.choices;
    for (std::size_t id = 0; id < loci_.size(); ++id) {
        if (from_second[loci_[id]]) child.steps[id] = second_parent.choices.steps[id];
    }
    return child;
}

void Evolution::mutate(Choices& choices, const std::vector<StepChoice>& alternatives) {
    std::size_t id = 0;
    for (std::size_t left = 1 + below(2 + loci_.size() / steps_per_mutation); left > 0; --left) {
        // Neighbours meet in CBUF and in their dependencies, so some gains need both to change.
        id = left % 2 == 1 && below(2) == 0 ? (id + 1) % loci_.size() : below(loci_.size());
        StepChoice& choice = choices.steps[id];
        const auto gene = ranked_genes.at(below(ranked_genes.size()));
        if (alternatives[id].strips > 1 && below(4) == 0) {
            choice.strips = static_cast<std::uint8_t>(
                choice.strips > 1 && below(2) == 0 ? 1 : 2 + below(1 + below(most_strips - 1)));
            choice.strip_order = static_cast<std::uint8_t>(random_());  // Ranks wrap around.
        } else if (gene != &StepChoice::tiling && alternatives[id].*gene > 1) {
            choice.*gene = static_cast<std::uint8_t>(below(alternatives[id].*gene));
        } else {
            choice.tiling = static_cast<std::uint8_t>(below(alternatives[id].tiling));
        }
    }
}

/// Gives one gene the same rank in every step, and takes from that genome the steps that it improves.
void Evolution::try_variations(std::uint64_t limit) {
    const std::vector<StepChoice> alternatives = space_.alternatives(population_.front().choices);
    for (const auto gene : ranked_genes) {
        const Choices start = population_.front().choices;
        for (std::uint8_t rank = 1; evaluations() < limit; ++rank) {
            Choices varied = start;
            for (std::size_t id = 0; id < loci_.size(); ++id) {
                if (rank < alternatives[id].*gene) varied.steps[id].*gene = rank;
            }
            if (varied == start) break;
            std::vector<Individual> variation = evaluate({varied});
            const Choices blend = crossed(population_.front(), variation.front(), 1);
            add_to_population(std::move(variation));
            add_to_population(evaluate({blend}));
        }
    }
}

/// Runs every other step in strips with the next, and takes the pairs that gain. The cost of a pair that several cores
/// share lies at one locus, so crossover alone would part them.
void Evolution::try_pairs(std::size_t first) {
    const Individual best = population_.front();
    const std::vector<StepChoice> alternatives = space_.alternatives(best.choices);
    Choices varied = best.choices;
    for (std::size_t id = first; id + 1 < loci_.size(); id += 2) {
        if (alternatives[id].strips > 1) varied.steps[id].strips = std::max<std::uint8_t>(varied.steps[id].strips, 2);
    }
    if (varied == best.choices) return;
    const std::vector<double> costs = evaluate({varied}).front().costs;
    Choices blend = best.choices;
    for (std::size_t id = first; id + 1 < loci_.size(); id += 2) {
        if (costs[id] + costs[id + 1] < best.costs[id] + best.costs[id + 1]) blend.steps[id] = varied.steps[id];
    }
    add_to_population(evaluate({blend}));
}

std::vector<Individual> Evolution::run(std::vector<Individual> seeds, std::uint64_t budget) {
    population_.clear();
    add_to_population(std::move(seeds));
    if (loci_.empty()) return population_;
    const std::uint64_t limit = evaluations() + budget;
    try_variations(limit - budget / 3);
    for (std::size_t first = 0; first < 2 && population_.front().choices.cores > 1 && evaluations() < limit; ++first)
        try_pairs(first);
    const std::uint64_t most_generations = generation_steps_per_evaluation * budget / loci_.size();
    for (std::uint64_t generation = 0, stalled = 0;
         generation < most_generations && stalled < most_stalled_generations && evaluations() < limit; ++generation) {
        const double best = population_.front().total;
        const std::vector<StepChoice> alternatives = space_.alternatives(population_.front().choices);
        const auto select = [&]() -> const Individual& {
            const std::size_t rival = below(population_.size());
            return population_[std::min(rival, below(population_.size()))];
        };
        std::vector<Choices> offspring;
        while (offspring.size() < offspring_count) {
            const Individual& first_parent = select();
            offspring.push_back(crossed(first_parent, select(), 4));
            mutate(offspring.back(), alternatives);
        }
        std::vector<Individual> children = evaluate(offspring);
        for (std::size_t i = 0; i < offspring_count; ++i) offspring[i] = crossed(population_.front(), children[i], 4);
        add_to_population(std::move(children));
        add_to_population(evaluate(offspring));
        stalled = population_.front().total < best ? 0 : stalled + 1;
    }
    return population_;
}

}  // namespace dlavp::compiler::search
