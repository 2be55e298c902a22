// `stored/VERSION` holds files as that release wrote them, for a two-convolution network with random weights. They are
// never made again: each later release must open them.
#include "project.h"

namespace dlavp::platform {
namespace {

class Released : public Project {
public:
    Released() { add_released_files(); }
};

TEST_CASE_METHOD(Released, "released loadables give the outputs of their released baseline") {
    // The firmware is not stored with a loadable, so its cycles may move.
    const std::string line = "dlavp regress small.yaml two_cores.yaml fp16.yaml --baseline baseline.json";
    CHECK_THAT(expect(0, line + " --tolerance cycles=any"), Catch::Contains("3 passed, 0 failed"));
    CHECK_THAT(expect(1, line + " --set workload.limit=1"), Catch::Contains("0 passed, 3 failed"));
}

TEST_CASE_METHOD(Released, "released loadables keep their names, scales and stages") {
    CHECK_THAT(expect(0, "dlavp inspect small.nvdla"),
               Catch::Contains("for nv_small, 1 core") && Catch::Contains("7 of 8 on the accelerator") &&
                   Catch::Contains("0.0453604") && Catch::Contains("second add pool") &&
                   Catch::Contains("Stage 1, host"));
    CHECK_THAT(expect(0, "dlavp inspect two_cores.nvdla"), Catch::Contains("Stage 1, core 1"));
    CHECK_THAT(expect(0, "dlavp inspect fp16.nvdla"), Catch::Contains("for nv_full") && Catch::Contains("SRAM"));
}

TEST_CASE_METHOD(Released, "a released baseline and history lose nothing when they grow") {
    const Json baseline = Json::parse(text("baseline.json"));
    expect(0,
           "cp small.yaml new.yaml; dlavp regress new.yaml --baseline baseline.json --update --history history.db "
           "--commit third");
    const Json grown = Json::parse(text("baseline.json"));
    for (const auto& entry : baseline["scenarios"].items()) CHECK(grown["scenarios"][entry.key()] == entry.value());

    std::string runs;
    const Json history = Json::parse(expect(0, "dlavp history history.db --json"));
    for (const Json& run : history["runs"]) {
        runs +=
            fmt::format("{} {} {}; ", exact_text(run["commit"]), exact_text(run["scenario"]), run["passed"] == true);
    }
    CHECK(runs ==
          "first fp16.yaml true; first small.yaml true; first two_cores.yaml true; second small.yaml false; "
          "third new.yaml true; ");
    CHECK(history["runs"][3]["fields"]["cycles.total"] == 29235);
}

TEST_CASE_METHOD(Released, "a released result compares with a new one, which still has all its fields") {
    const Json before = Json::parse(text("result.json")).flatten();
    const Json after = json("dlavp run small.yaml --out new").flatten();
    for (const auto& field : before.items()) {
        INFO(field.key());
        REQUIRE(after.contains(field.key()));
        if (!field.value().is_null()) CHECK(std::string(after[field.key()].type_name()) == field.value().type_name());
    }
    CHECK(Json::parse(expect(0, "dlavp diff result.json new --json"))["outputs_equal"] == true);
}

}  // namespace
}  // namespace dlavp::platform
