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
    CHECK_THAT(broken_rule({.older_design = 1}), Catch::Contains("fixed design"));
    CHECK_THAT(broken_rule({.fp16 = 1}), Catch::Contains("fp16 needs memory_atom 32"));
    CHECK_THAT(broken_rule({.atomic_c = 128, .atomic_k = 32, .memory_atom = 32, .fp16 = 1}),
               Catch::Contains("fp16 needs"));
    CHECK_THAT(broken_rule({.winograd = 1}), Catch::Contains("winograd needs"));
    CHECK_THAT(broken_rule({.rubik = 1}), Catch::Contains("need memory_atom 32"));
}

TEST_CASE("full sets the seven features, and with nv_full's sizes its design") {
    Config config = nv_large;
    set_full(config, true);
    CHECK((is_full(config) && !config.older_design && broken_rule(config) == nullptr));
    config = nv_full;
    set_full(config, false);
    CHECK((!config.fp16 && !config.older_design && broken_rule(config) == nullptr));
    set_full(config, true);
    CHECK(config == nv_full);
}

}  // namespace dlavp::arch
