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

TEST_CASE_METHOD(Released, "released firmware reads the boot block, and runs released loadables") {
    CHECK(json("dlavp run loader.yaml --out small")["dumps"][0]["crc32"] == 3782141409);
    CHECK(text("small/console.txt") == "1 8 32 0 ");
    const Json result = json(
        "dlavp run loader.yaml --out full --set memory.load.0.file=fp16.nvdla --set platform.nvdla.config=nv_full "
        "--set platform.sram.size=64KiB");
    CHECK(result["dumps"][0]["crc32"] == 1567134044);
    CHECK(text("full/console.txt") == "1 64 64 1 ");
}

TEST_CASE_METHOD(Released, "released firmware runs today's loadables as its source does with today's SDK", "[slow]") {
    const std::string run = "dlavp run loader.yaml --set memory.load.0.file=new.nvdla";
    const std::string rebuilt = " --set platform.host.firmware=new.elf";
    expect(0, "dlavp compile full.yaml -o new.nvdla && \"${0%/bin/*}/sdk/dlavp-cc\" -Werror loader.c -o new.elf");
    CHECK(json(run + " --out old")["dumps"] == json(run + rebuilt + " --out new")["dumps"]);
    CHECK(text("old/output.bin") != std::string(4096, '\0'));
    CHECK(text("old/console.txt") == text("new/console.txt"));

    // It cannot know of a feature on its own, and says so.
    const std::string with_int16 = " --set platform.nvdla.int16=true";
    expect(0, "dlavp compile full.yaml -o new.nvdla" + with_int16);
    CHECK_THAT(expect(3, run + with_int16), Catch::Contains("another version of dlavp"));
    expect(0, run + rebuilt + with_int16);
}

TEST_CASE_METHOD(Released, "a released loadable without calibration is known by its scales") {
    write("raw.yaml", "workload: {loadable: uncalibrated.nvdla}\n");
    CHECK_THAT(expect(2, "dlavp run raw.yaml"), Catch::Contains("without calibration"));
    expect(0, "dlavp run raw.yaml --set mode=timing");
}

TEST_CASE_METHOD(Released, "a released baseline, which has no time, does not pass another clock") {
    const std::string line = "dlavp regress small.yaml --baseline baseline.json --tolerance cycles=+50% ";
    expect(0, line + "--set platform.dram.t_rcd=30");
    CHECK_THAT(expect(1, line + "--set platform.nvdla.clock=500MHz"), Catch::Contains("--update"));
    expect(0, line + "--set platform.nvdla.clock=500MHz --tolerance frames.latency_ms=any");
}

TEST_CASE_METHOD(Released, "a released baseline and history lose nothing when they grow") {
    const Json baseline = parse_json(text("baseline.json"));
    expect(0,
           "cp small.yaml new.yaml; dlavp regress new.yaml --baseline baseline.json --update --history history.db "
           "--commit third");
    const Json grown = parse_json(text("baseline.json"));
    for (const auto& entry : baseline["scenarios"].items())
        CHECK(Json::diff(grown["scenarios"][entry.key()], entry.value()).empty());

    std::string runs;
    const Json history = parse_json(expect(0, "dlavp history history.db --json"));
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
    const Json before = parse_json(text("result.json")).flatten();
    const Json after = json("dlavp run small.yaml --out new").flatten();
    for (const auto& field : before.items()) {
        INFO(field.key());
        REQUIRE(after.contains(field.key()));
        if (!field.value().is_null()) CHECK(std::string(after[field.key()].type_name()) == field.value().type_name());
    }
    CHECK(parse_json(expect(0, "dlavp diff result.json new --json"))["outputs_equal"] == true);
}

}  // namespace
}  // namespace dlavp::platform
