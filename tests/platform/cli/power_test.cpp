#include "dlavp/support/text.h"
#include "dlavp/tests/platform/cli/project.h"

namespace dlavp::platform {
namespace {

using Catch::Contains;

/// The demo network runs for about a tenth of the time.
class Powered : public Project {
public:
    Powered() {
        write("chip.yaml",
              "extends: timing.yaml\nplatform: {dram: {model: lpddr4-3200, latency: null}}\nworkload: {rate: 1 kHz}\n");
    }

    Json run(const std::string& keys = "") const { return json("dlavp run chip.yaml" + options(keys)); }
    double estimate(const std::string& keys, const std::string& field) const {
        return number_at(run(keys), "estimates." + field);
    }
    std::string refusal(const std::string& keys) const { return expect(2, "dlavp run chip.yaml" + options(keys)); }

private:
    static std::string options(const std::string& keys) {
        std::string text;
        for (const std::string& key : split(keys, ' ')) text += key.empty() ? "" : " --set platform." + key;
        return text;
    }
};

TEST_CASE_METHOD(Powered, "a voltage sets the clock or bounds it, and a clock finds its voltage") {
    CHECK(number_at(run("nvdla.voltage=0.8V"), "platform.nvdla.clock") == 1e9);
    const double slow = number_at(run("nvdla.voltage=600mV"), "platform.nvdla.clock");
    CHECK(slow == Approx(520e6).epsilon(0.05));
    CHECK(estimate(fmt::format("nvdla.clock={}Hz", slow), "voltage") == Approx(0.6).epsilon(0.002));
    CHECK(estimate("nvdla.clock=400MHz", "chip_power_mw") <
          0.7 * estimate("nvdla.clock=400MHz nvdla.voltage=0.8V", "chip_power_mw"));
    CHECK_THAT(refusal("nvdla.voltage=0.6V nvdla.clock=1GHz"),
               Contains("allows at most") && Contains("at least 0.8 V"));
    CHECK_THAT(refusal("nvdla.voltage=2V"), Contains("0.55 to 1.05 V"));
    CHECK_THAT(run("nvdla.clock=3GHz")["warnings"].dump(), Contains("extrapolated"));
}

TEST_CASE_METHOD(Powered, "a process node is the table that dlavp technology prints for it", "[slow]") {
    expect(0, "dlavp technology 7nm >7nm.yaml; echo 'lowest_volts: 0.1' >broken.yaml");
    for (const char* field : {"area_mm2", "chip_power_mw", "voltage"}) {
        const double at_7nm = estimate("process=7nm", field);
        CHECK(estimate("technology=7nm.yaml", field) == Approx(at_7nm));
        CHECK(at_7nm < estimate("", field));
        CHECK(estimate("process=28nm", field) > estimate("", field));
    }
    CHECK_THAT(refusal("technology=broken.yaml"), Contains("must rise in this order"));
}

TEST_CASE_METHOD(Powered, "gating saves what an idle core would spend, and power gating costs area") {
    const Json usual = run()["estimates"];
    const Json off = run("nvdla.power_gating=true")["estimates"];
    CHECK(estimate("nvdla.clock_gating=false", "clock_power_mw") > 3 * number_at(usual, "clock_power_mw"));
    CHECK(number_at(off, "leakage_mw") < number_at(usual, "leakage_mw") / 2);
    CHECK(off["area_mm2"] > usual["area_mm2"]);
    CHECK(off["dram_power_mw"] == usual["dram_power_mw"]);
}

TEST_CASE_METHOD(Powered, "power is the sum of its parts, and of a frame's energy at its rate") {
    const Json estimates = run()["estimates"];
    double dram = 0;
    for (const Json& part : estimates["dram_power"]) {
        CHECK(part > 0);
        dram += part.get<double>();
    }
    CHECK(dram + number_at(estimates, "chip_power_mw") == Approx(number_at(estimates, "power_mw")));
    CHECK(1000 * number_at(estimates, "energy_mj") == Approx(number_at(estimates, "power_mw")));
    CHECK(number_at(estimates, "peak_power_mw") > 3 * number_at(estimates, "power_mw"));
    CHECK_THAT(text("dlavp-out/report.html"), Contains("streamPower"));
    CHECK(estimate("dram.activate_pj=2400", "dram_power.activates_mw") ==
          Approx(2 * number_at(estimates, "dram_power.activates_mw")));
}

TEST_CASE_METHOD(Powered, "a DRAM's printed table runs as its preset does, and a faulty one is refused") {
    expect(0,
           "dlavp dram lpddr5-6400 >t.yaml; grep -v ^t_rcd t.yaml >short.yaml; sed s/^t_rp:/t_pr:/ t.yaml >typo.yaml");
    const Json preset = run("dram.model=lpddr5-6400");
    const Json table = run("dram.model=null dram.table=t.yaml");
    CHECK(table["cycles"] == preset["cycles"]);
    CHECK(table["estimates"] == preset["estimates"]);
    CHECK(table["hashes"].contains("dram"));
    CHECK_THAT(refusal("dram.table=t.yaml"), Contains("takes the place of platform.dram.model"));
    CHECK_THAT(refusal("dram.model=null dram.table=short.yaml"), Contains("lacks 't_rcd'"));
    CHECK_THAT(refusal("dram.model=null dram.table=typo.yaml"), Contains("typo.yaml:") && Contains("'t_pr'"));
    write("empty.yaml", "");
    CHECK_THAT(refusal("dram.model=null dram.table=empty.yaml"), Contains("has no keys") && Contains("'dlavp dram'"));
    CHECK_THAT(refusal("technology=empty.yaml"), Contains("has no keys") && Contains("'dlavp technology'"));
    CHECK_THAT(refusal("dram.model=ddr4-2400 dram.per_bank_refresh=true"), Contains("does not have"));
}

TEST_CASE_METHOD(Powered, "a cache that holds the network saves time and DRAM power, and costs area", "[slow]") {
    const Json plain = run();
    const Json cached = run("cache.size=1MiB");
    CHECK(number_at(cached, "frames.mean_latency_ms") < number_at(plain, "frames.mean_latency_ms"));
    CHECK(number_at(cached, "estimates.dram_power.reads_mw") <
          0.05 * number_at(plain, "estimates.dram_power.reads_mw"));
    CHECK(number_at(cached, "estimates.area_mm2") > 2 + number_at(plain, "estimates.area_mm2"));
    CHECK(number_at(cached, "cache.hit_rate") > number_at(run("cache.size=16KiB"), "cache.hit_rate"));
    CHECK(!plain.contains("cache"));
    CHECK(json("dlavp run full.yaml --set platform.cache.size=16KiB")["hashes"]["outputs"] ==
          json("dlavp run full.yaml")["hashes"]["outputs"]);
    CHECK_THAT(refusal("cache.size=1MiB cache.ways=12"), Contains("multiple of one set"));
    CHECK_THAT(refusal("cache.ways=8"), Contains("platform.cache.size"));
}

}  // namespace
}  // namespace dlavp::platform
