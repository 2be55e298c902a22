#include "project.h"

namespace dlavp::platform {
namespace {

TEST_CASE("chunks of one burst and of the default size agree within 1%", "[slow]") {
    const std::string config = GENERATE("nv_small", "nv_large");
    const std::string memory = GENERATE("fixed", "lpddr4-3200", "ddr4-2400");
    const Project project;
    project.write(
        "net.yaml",
        fmt::format("mode: timing\nplatform: {{nvdla: {{config: {}}}, dram: {{model: {}}}}}\n"
                    "workload: {{loadable: '{}'}}\n",
                    config, memory, testing::reference_data("loadables/compiled/resnet8-" + config + "/net.nvdla")));
    const double by_burst = project.json("dlavp run net.yaml --set platform.interconnect.chunk=1")["cycles"]["total"];
    const double by_default = project.json("dlavp run net.yaml")["cycles"]["total"];
    INFO(config << " on " << memory);
    CHECK(by_default == Approx(by_burst).epsilon(0.01));
}

}  // namespace
}  // namespace dlavp::platform
