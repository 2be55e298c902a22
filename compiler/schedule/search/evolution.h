#pragma once

#include <random>
#include <vector>

#include "dlavp/compiler/schedule/search/search.h"

namespace dlavp::compiler::search {

struct Individual {
    schedule::Choices choices{};
    std::vector<double> costs{};  ///< There is one for each locus.
    double total = 0;
};

/// This is a genetic search over choices. A genome's cost is a sum over its loci, so crossover can tell, stretch by
/// stretch, which parent is better.
class Evolution {
public:
    Evolution(schedule::Space& space, const Options& options, MemoryPair memories);

    std::vector<Individual> evaluate(const std::vector<schedule::Choices>& genomes);
    /// Breeds from the seeds and their variations until `budget` more pieces have been evaluated, or the best has not
    /// changed for long. Returns the last population, the best first.
    std::vector<Individual> run(std::vector<Individual> seeds, std::uint64_t budget);
    std::uint64_t evaluations() const { return evaluator_.evaluations(); }

private:
    std::size_t below(std::size_t count) { return random_() % count; }
    void add_to_population(std::vector<Individual> newcomers);
    schedule::Choices crossed(const Individual& first_parent, const Individual& second_parent,
                              std::size_t longest_stretch);
    void mutate(schedule::Choices& choices, const std::vector<schedule::StepChoice>& alternatives);
    void try_variations(std::uint64_t limit);
    void try_pairs(std::size_t first);

    schedule::Space& space_;
    Objective objective_;
    PieceEvaluator evaluator_;
    /// For each step, this holds the step whose locus holds its genes: a pool shares that of the step it may be fused
    /// with.
    std::vector<std::size_t> loci_;
    std::vector<Individual> population_;
    std::mt19937_64 random_;
};

}  // namespace dlavp::compiler::search
