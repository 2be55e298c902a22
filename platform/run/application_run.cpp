#include "dlavp/platform/run/application_run.h"

#include <algorithm>

#include "dlavp/support/digest.h"

namespace dlavp::platform {
namespace {

Json describe_application(const Application& application, const ApplicationOutcome& outcome) {
    Json regions = Json::object();
    for (const auto& [name, region] : outcome.regions)
        regions[name] = {{"cycles", region.cycles}, {"count", region.count}};
    Json profile = Json::array();
    for (const cpu_host::FunctionCost& cost : outcome.profile) {
        profile.push_back({{"function", cost.name}, {"instructions", cost.instructions}, {"host_cycles", cost.cycles}});
    }
    Json dumps = Json::array();
    for (const Application::Dump& dump : application.dumps) {
        dumps.push_back({{"file", dump.file}, {"bytes", dump.bytes}, {"crc32", outcome.dump_crcs.at(dumps.size())}});
    }
    return {{"firmware", {{"status", outcome.status}, {"instructions", outcome.measured.instructions}}},
            {"regions", regions},
            {"profile", profile},
            {"dumps", dumps}};
}

}  // namespace

Json application_hashes(const Application& application) {
    Digest loads;
    for (const Application::Load& load : application.loads) loads.add(load.content);
    return {{"inputs", loads.finish()}};
}

Execution execute_application(const Scenario& scenario, const Application& application, const Technology& technology,
                              const std::string& folder, const Effort& effort) {
    return execute_in_child(scenario, technology, effort.detail, [&] {
        const ApplicationOutcome outcome = run_application(scenario, application, folder);
        return Findings{.measured = outcome.measured, .system = describe_application(application, outcome)};
    });
}

std::vector<Expectation> application_expectations(const Scenario& scenario) {
    const std::string field = "firmware.status";
    std::vector<Expectation> expectations = scenario.expectations;
    if (std::ranges::find(expectations, field, &Expectation::field) == expectations.end()) {
        Setting zero = *scenario.settings.find("platform.host.firmware");
        zero.value.text = "0";
        expectations.push_back({field, Expectation::Bound::equals, zero});
    }
    return expectations;
}

}  // namespace dlavp::platform
