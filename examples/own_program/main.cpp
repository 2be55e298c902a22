// Runs a network on two NVDLAs, with inputs that come from memory: own_program networks/fashion.onnx

#include <cmath>
#include <iostream>

#include "dlavp/platform/run/run.h"
#include "dlavp/support/error.h"

namespace {

using namespace dlavp::platform;

dlavp::Tensor made_up_pictures(std::int64_t count) {
    dlavp::Tensor pictures{{count, 1, 28, 28}};
    for (int i = 0; i < dlavp::element_count(pictures.shape); ++i) pictures.values.push_back(std::abs(std::sin(i)));
    return pictures;
}

Result run_on(const std::string& config, const std::string& model) {
    Settings settings = Settings::parse("compile: {search: off}");
    settings.set("platform.nvdla.config=" + config);
    settings.set_text("workload.model", model, "MODEL");

    Scenario scenario = read_scenario(settings);
    scenario.workloads[0].inputs[""] = {"the test pictures", made_up_pictures(4)};
    scenario.workloads[0].calibration[""] = {"the calibration pictures", made_up_pictures(16)};
    return run(scenario, {.jobs = 2});
}

}  // namespace

int main(int count, char** arguments) {
    try {
        for (const char* config : {"nv_small", "nv_large"}) {
            const Result result = run_on(config, count > 1 ? arguments[1] : "net.onnx");
            std::cout << config << ": " << result.cycles.total << " cycles in " << result.layers.size()
                      << " hardware layers, and an output of " << dlavp::to_string(result.outputs[0].shape) << "\n";
        }
    } catch (const dlavp::InputError& error) {
        std::cerr << error.what() << "\n";
        return 2;
    }
}
