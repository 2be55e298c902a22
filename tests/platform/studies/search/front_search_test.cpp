#include "dlavp/platform/studies/search/front_search.h"

#include <catch2/catch.hpp>
#include <cmath>
#include <map>
#include <utility>

namespace dlavp::platform {
namespace {

const Lattice designs{{{6}, {6}, {5}, {4}, {3, false}}};

/// Time is bound by the slowest of three resources, and area pays for all. The fourth axis is only waste.
FrontSearch::Outcome outcome_at(std::uint64_t position) {
    const Coordinates c = designs.coordinates(position);
    const double macs = 1 << c[0];
    const double buffer = 1 << c[1];
    const double lanes = 1 << c[2];
    const double memory = std::array{2, 1, 3}.at(c[4]);
    const double time = std::hypot(64 / macs, 24 / lanes, 20 / std::sqrt(buffer) / memory);
    return {{time, 4 + macs + buffer / 2 + lanes / 2 + c[3] + memory}, {std::log(time / 30)}};
}

template <typename Positions>
double hypervolume(const Positions& positions) {
    std::multimap<double, double> areas;
    for (const std::uint64_t position : positions)
        areas.emplace(outcome_at(position).costs[0], outcome_at(position).costs[1]);
    double volume = 0;
    double least = 70;
    for (const auto& [time, area] : areas) {
        if (time < 30 && area < least) volume += (30 - time) * (std::exchange(least, area) - area);
    }
    return volume;
}

std::vector<std::uint64_t> searched(std::size_t budget, std::uint64_t seed, const FrontSearch::IsLegal& is_legal) {
    FrontSearch search(designs, budget, seed);
    std::vector<std::uint64_t> all;
    for (std::vector<std::uint64_t> round; !(round = search.next_round(is_legal)).empty();) {
        for (const std::uint64_t position : round)
            search.record(position, position % 37 == 36 ? FrontSearch::Outcome{} : outcome_at(position));
        all.insert(all.end(), round.begin(), round.end());
    }
    return all;
}

TEST_CASE("a search finds nearly the whole hypervolume, where as many random points do not", "[slow]") {
    std::mt19937_64 random(1);
    const double whole = hypervolume(designs.draw(UINT64_MAX, random));
    const std::vector<std::uint64_t> found = searched(60, 1, [](std::uint64_t) { return true; });
    CHECK(std::set(found.begin(), found.end()).size() == 60);
    CHECK(hypervolume(found) > 0.98 * whole);
    CHECK(hypervolume(designs.draw(60, random)) < 0.95 * whole);
}

TEST_CASE("a search follows its seed, and ends when no legal point is left") {
    const auto rare = [](std::uint64_t position) { return position % 200 == 0; };
    CHECK(searched(50, 1, rare).size() == 11);
    CHECK(searched(8, 1, rare) == searched(8, 1, rare));
    CHECK(searched(8, 1, rare) != searched(8, 2, rare));
}

TEST_CASE("the gain of a certain point is the volume that it adds") {
    OpenRegion open({10, 10, 10});
    open.close({2, 6, 5});
    open.close({6, 2, 5});
    const auto gain = [&](double x, double y, double z) {
        return open.expected_gain(std::array<Normal, 3>{{{x, 1e-9}, {y, 1e-9}, {z, 1e-9}}});
    };
    CHECK(gain(4, 4, 5) == Approx(2 * 2 * 5));
    CHECK(gain(4, 4, 3) == Approx(2 * 2 * 5 + 6 * 6 * 2));
    CHECK(gain(7, 7, 7) == Approx(0).margin(1e-6));
}

}  // namespace
}  // namespace dlavp::platform
