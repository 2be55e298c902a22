#include <catch2/catch.hpp>

#include "dlavp/models/nvdla/arch/config_rules.h"

namespace dlavp::arch {

TEST_CASE("every preset is legal and knows its name") {
    for (const Preset& preset : presets) {
        CHECK(broken_rule(preset.config) == nullptr);
        CHECK(std::string(preset_name(preset.config)) == preset.name);
    }
}

TEST_CASE("an impossible configuration names the rule that it breaks") {
    CHECK_THAT(broken_rule({.atomic_c = 24}), Catch::Contains("power of two"));
    CHECK_THAT(broken_rule({.atomic_k = 16, .memory_atom = 16}), Catch::Contains("atomic_c"));
    CHECK_THAT(broken_rule({.sdp_lut = 1}), Catch::Contains("sdp_lut needs sdp_ew"));
    CHECK_THAT(broken_rule({.full = 1}), Catch::Contains("fixed design"));
}

}  // namespace dlavp::arch
