#include <future>

#include "dlavp/platform/run/run.h"
#include "dlavp/platform/workloads/network/trial_runs.h"
#include "dlavp/support/error.h"
#include "dlavp/tests/firmware/examples/programs.h"
#include "project.h"

namespace dlavp::platform {
namespace {

TEST_CASE_METHOD(Project, "threads may run at once, on arrays, with the command's result and no file written",
                 "[slow]") {
    Scenario scenario = read_scenario(load_settings(path("full.yaml")));
    const Samples file(path("pictures.npy"), {}, "", {1, 1, 28, 28});
    std::vector<Tensor> pictures;
    pictures.reserve(file.count());
    for (std::size_t i = 0; i < file.count(); ++i) pictures.push_back({{1, 28, 28}, file.at(i).values});
    scenario.workloads[0].inputs[""] = {"pictures", pictures};

    const std::string before = expect(0, "ls -A");
    auto other = std::async(std::launch::async, [&] { return run(scenario, {.jobs = 2}); });
    const Result result = run(scenario);
    CHECK(other.get().outputs.at(0).values == result.outputs.at(0).values);
    CHECK(result.outputs[0].shape == Shape{12, 10});
    CHECK(expect(0, "ls -A") == before);

    const Json printed = json("dlavp run full.yaml");
    CHECK(printed["cycles"]["total"] == result.cycles.total);
    CHECK(printed["hashes"]["outputs"] == result.hashes.outputs.value_or(""));
}

TEST_CASE("an error has its place, its key and its way out as data") {
    try {
        read_scenario(Settings::parse("platform:\n  dram: {chanels: 2}\n", "mine"));
        FAIL("it was accepted");
    } catch (const InputError& error) {
        CHECK(error.diagnostic.place == "mine:2:10");
        CHECK(error.diagnostic.key == "platform.dram.chanels");
        CHECK(error.diagnostic.advice == "did you mean 'channels'?");
    }
}

TEST_CASE_METHOD(Project, "a progress callback can stop a run", "[slow]") {
    struct Stop {};
    const auto stop = [](std::string_view stage, std::size_t done, std::size_t) {
        if (stage == "simulating" && done == 2) throw Stop();
    };
    CHECK_THROWS_AS(run(read_scenario(load_settings(path("full.yaml"))), {.jobs = 2, .progress = stop}), Stop);
}

TEST_CASE_METHOD(Project, "a worker that is killed is reported, and nothing hangs", "[slow]") {
    write_array("many.npy", {3000, 1, 28, 28});
    CHECK_THAT(expect(70, R"(dlavp run full.yaml -j1 --set workload.inputs=many.npy --set workload.rate=100Hz &
                             children() { cat /proc/$1/task/*/children; } 2>/dev/null
                             until simulation=$(children $(children $!)) && [[ $simulation ]]; do kill -0 $! || exit; done
                             kill -KILL $simulation; wait $!)"),
               Catch::Contains("the signal 'Killed'"));
}

TEST_CASE("a trial run that faults is called a bug of ours", "[slow]") {
    loadable::Program program = testing::counting_program(1);
    Workers workers("network");
    const auto trial = [&] {
        return trial_runs(typical_chips(program.config), workers, 2)(
            1, [&](std::size_t) { return testing::written(program).bytes; });
    };
    CHECK(trial().at(0).at(1) > 0);
    // Two cores now write the same bytes at once.
    program = testing::split_program();
    program.stages[0][1].layers = program.stages[0][0].layers;
    std::vector<SocSpec> chips = typical_chips(program.config);
    for (SocSpec& chip : chips) chip.cores = 2;
    CHECK_THROWS_WITH(trial_runs(chips, workers, 2)(1, [&](std::size_t) { return testing::written(program).bytes; }),
                      Catch::Contains("a bug in dlavp") && Catch::Contains("race"));
}

}  // namespace
}  // namespace dlavp::platform
