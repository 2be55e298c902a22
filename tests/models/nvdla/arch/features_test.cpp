#include <algorithm>
#include <catch2/catch.hpp>

#include "dlavp/models/nvdla/arch/legality.h"

namespace dlavp::arch {

TEST_CASE("each optional feature is allowed by its own parameter alone") {
    for (const auto feature : full_features) {
        Config config = nv_large;
        config.*feature = 1;
        CHECK(legality::supports(config, Precision::fp16) == (feature == &Config::fp16));
        CHECK(legality::supports(config, Precision::int16) == (feature == &Config::int16));
        CHECK(has_unit(config, Unit::bdma) == (feature == &Config::bdma));
        CHECK(has_unit(config, Unit::rubik) == (feature == &Config::rubik));
        const auto allows = [&](const Convolution& conv) {
            return std::ranges::all_of(legality::conv_feature_rules,
                                       [&](const Rule& rule) { return rule.holds(config, {.conv = conv}); });
        };
        CHECK(allows({.winograd = true}) == (feature == &Config::winograd));
        CHECK(allows({.batches = 2}) == (feature == &Config::batches));
        CHECK(allows({.weights = {.compressed = true}}) == (feature == &Config::weight_compression));
    }
}

}  // namespace dlavp::arch
