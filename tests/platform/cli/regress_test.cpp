#include "project.h"

namespace dlavp::platform {
namespace {

const std::string regress_timing = "dlavp regress timing.yaml --baseline base.json ";

TEST_CASE("the project's scenarios match their baseline", "[slow]") {
    Project().expect(0, "cd '" + testing::source_path("scenarios") +
                            "'; dlavp regress regress/*.yaml --baseline regress/baseline.json");
}

TEST_CASE("one more cycle of latency fails and names the layers, unless it is tolerated", "[slow]") {
    const Project project;
    project.expect(
        0, regress_timing + "--update && cd / && dlavp regress \"$1/timing.yaml\" --baseline \"$1/base.json\" -j3");
    const std::string slower = regress_timing + "--set platform.dram.latency=33 ";
    CHECK_THAT(project.expect(1, slower + "--junit junit.xml --markdown summary.md"),
               Catch::Contains("changed: scenario (platform.dram.latency from 32 to 33)\n") &&
                   Catch::Contains("Conv") && Catch::Contains("_fetch +"));
    CHECK_THAT(project.text("junit.xml"), Catch::Contains("<failure message=\"cycles.total went from"));
    CHECK_THAT(project.text("summary.md"), Catch::Contains("0 passed, 1 failed"));
    project.expect(0, slower + "--tolerance cycles=+1%");
    project.expect(0, slower + "--tolerance cycles.total=-0");
    project.expect(1, slower + "--tolerance cycles=-50%,+1");
    project.expect(1, regress_timing + "--set platform.dram.latency=31 --tolerance cycles=-0");
    project.expect(2, slower + "--tolerance cycles=much --junit junit.xml");
    CHECK(!project.has("junit.xml"));
}

TEST_CASE("a slower clock fails on the time and names its key, whatever the cycles may do", "[slow]") {
    const Project project;
    project.expect(0, regress_timing + "--update");
    const std::string slower = regress_timing + "--set platform.nvdla.clock=500MHz ";
    CHECK_THAT(
        project.expect(1, slower + "--tolerance cycles=+1%"),
        Catch::Contains("platform.nvdla.clock from unset to 500MHz") && Catch::Contains("frames.latency_ms went from"));
    project.expect(0, slower + "--tolerance cycles=+1% --tolerance frames.latency_ms=+100%");
    project.expect(0, regress_timing + "--set platform.dram.latency=33 --tolerance cycles=+5000");
}

TEST_CASE("a tolerance gates any field that it names", "[slow]") {
    const Project project;
    project.expect(0, regress_timing + "--update");
    const std::string wider = regress_timing + "--set platform.nvdla.sdp_throughput=8 --tolerance cycles=any ";
    project.expect(0, wider);
    project.expect(0, wider + "--tolerance estimates.area_mm2=+50%");
    CHECK_THAT(project.expect(1, wider + "--tolerance estimates.area_mm2=+1%"), Catch::Contains("area_mm2 went from"));
    CHECK_THAT(project.expect(1, wider + "--tolerance firmware.status=0"), Catch::Contains("no such figure"));
    CHECK_THAT(project.expect(2, wider + "--tolerance estimates.area=1%"), Catch::Contains("'estimates.area_mm2'?"));
}

TEST_CASE("a baseline whose keys have been sorted reports no change", "[slow]") {
    const Project project;
    project.expect(0, regress_timing + "--update");
    project.write("base.json", nlohmann::json::parse(project.text("base.json")).dump());
    CHECK_THAT(project.expect(0, regress_timing), !Catch::Contains("changed"));
}

TEST_CASE("other outputs fail even at the same cycles", "[slow]") {
    const Project project;
    const std::string line =
        "dlavp regress full.yaml --baseline base.json --set workload.limit=2 --tolerance cycles=any ";
    project.expect(0, line + "--update");
    CHECK_THAT(project.expect(1, line + "--set workload.calibration_limit=9"), Catch::Contains("the outputs differ"));
}

TEST_CASE("regress is never green by accident", "[slow]") {
    const Project project;
    project.write("new.yaml", "extends: timing.yaml\n");
    project.write("missed.yaml", "extends: timing.yaml\nexpect: {cycles.total: {max: 1}}\n");
    project.write("broken.yaml", "workload: {model: gone.onnx}\n");
    project.expect(2, regress_timing);
    CHECK_THAT(project.expect(1, "dlavp regress broken.yaml missed.yaml timing.yaml --baseline base.json --update"),
               Catch::Contains("1 passed, 2 failed"));
    const std::string stored = project.text("base.json");
    CHECK(parse_json(stored)["scenarios"].size() == 1);
    CHECK_THAT(project.expect(1, "dlavp regress new.yaml timing.yaml --baseline base.json"),
               Catch::Contains("no entry"));
    project.expect(2, "ulimit -f 0; dlavp regress new.yaml --baseline base.json --update 2>/dev/null");
    CHECK(project.text("base.json") == stored);
    for (const std::string& damaged :
         {stored.substr(0, stored.size() / 2), std::string(), std::string(R"({"version": 3, "scenarios": {}})"),
          std::string(R"({"version": 1, "scenarios": {"timing.yaml": {"gated": {}}}})")}) {
        project.write("base.json", damaged);
        project.expect(2, regress_timing);
        project.expect(2, regress_timing + "--update");
        CHECK(project.text("base.json") == damaged);
    }
}

TEST_CASE("writers at the same time lose nothing of a history or a baseline", "[slow]") {
    const Project project;
    project.expect(0,
                   "for i in 1 2 3 4; do cp timing.yaml $i.yaml; dlavp regress $i.yaml --baseline base.json --update "
                   "--history runs.db --commit \"x'); DROP TABLE runs; --\" & done; wait");
    CHECK(parse_json(project.text("base.json"))["scenarios"].size() == 4);
    const Json history = parse_json(project.expect(0, "dlavp history runs.db --json -o trend.html"));
    CHECK(history["runs"].size() == 4);
    CHECK(history["runs"][0]["commit"] == "x'); DROP TABLE runs; --");
    CHECK_THAT(project.text("trend.html"), Catch::Contains("<div id=trend-3>"));
    project.expect(2, "dlavp history base.json");
}

TEST_CASE("diff says what changed between two results") {
    const Project project;
    project.expect(0, "dlavp run timing.yaml -o a && dlavp run timing.yaml -o b --set platform.dram.latency=99");
    CHECK_THAT(project.expect(0, "dlavp diff a a/result.json"), Catch::Equals("nothing changed\n"));
    const Json difference = parse_json(project.expect(0, "dlavp diff a b --json"));
    CHECK(difference["changes"] == "changed: scenario (platform.dram.latency from 32 to 99)");
    CHECK(difference["moved_layers"].at(0)["after"] > difference["moved_layers"][0]["before"]);
}

}  // namespace
}  // namespace dlavp::platform
