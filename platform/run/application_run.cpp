#include "dlavp/platform/run/application_run.h"

#include <algorithm>

#include "dlavp/platform/application/application.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/processes.h"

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

Json application_hashes(const Scenario& scenario) {
    Digest loads;
    for (const Application::Load& load : open_application(scenario).loads) loads.add(load.content);
    return {{"firmware", Digest().add_file(scenario.application.firmware).finish()}, {"inputs", loads.finish()}};
}

Json execute_application(const Scenario& scenario, const Technology& technology, const std::string& folder) {
    const Application application = open_application(scenario);
    return Json::parse(run_in_child([&] {
        const ApplicationOutcome outcome = run_application(scenario, application, folder);
        const bool timed = scenario.system.mode != Mode::functional;
        Json execution = timed ? describe_execution(scenario, outcome.measured, technology) : blank_execution(scenario);
        execution["warnings"] = outcome.measured.warnings;
        execution["system"].update(describe_application(application, outcome));
        return execution.dump(-1, ' ', false, Json::error_handler_t::replace);
    }));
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
