#include "project.h"

namespace dlavp::platform {
namespace {

TEST_CASE_METHOD(Project,
                 "a feature works on its own where the model has it, and is refused with the reason elsewhere") {
    const std::string run = "dlavp run full.yaml --set workload.limit=1";
    const std::string set = " --set platform.nvdla.";
    const Json compressing = json(run + set + "weight_compression=true");
    CHECK(compressing["platform"]["nvdla"]["weight_compression"] == 1);
    CHECK(compressing["hashes"]["outputs"] == json(run)["hashes"]["outputs"]);

    const Json large =
        json(run + set + "config=nv_large" + set + "full=true" + set + "rubik=false")["platform"]["nvdla"];
    CHECK(large["winograd"] == 1);
    CHECK(large["rubik"] == 0);
    CHECK(large["older_design"] == 0);

    CHECK_THAT(expect(2, run + set + "fp16=true"), Catch::Contains("fp16 needs memory_atom 32"));
}

}  // namespace
}  // namespace dlavp::platform
