#include "dlavp/platform/inspect/inspect.h"

#include <catch2/catch.hpp>

namespace dlavp::platform {

TEST_CASE("inspect names a pool that NVIDIA's driver would refuse") {
    const auto described = [](arch::Pair stride, std::uint32_t strips) {
        loadable::HardwareLayer layer;
        layer.name = "pool";
        layer.job = {.pipeline = arch::Pipeline::pdp, .pdp = {.stride = stride, .strips = strips}};
        loadable::Loadable loadable;
        loadable.ours = true;
        loadable.program.stages.emplace_back().emplace_back().layers.push_back(layer);
        return describe_loadable(loadable);
    };
    const auto refused = Catch::Contains("Not for NVIDIA's driver: pool ");
    CHECK_THAT(described({8, 8}, 64), !Catch::Contains("Not for"));
    CHECK_THAT(described({9, 8}, 64), refused);
    CHECK_THAT(described({8, 9}, 64), refused);
    CHECK_THAT(described({8, 8}, 65), refused);
}

}  // namespace dlavp::platform
