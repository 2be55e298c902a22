// Offers one file to the readers of baselines, results, tolerances, technology figures and RTL measurements. The first
// byte chooses which. tests/platform/cli/stored has seeds.
#include <unistd.h>

#include <filesystem>

#include "dlavp/platform/scenario/technology_file.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/regress/baseline.h"
#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/platform/studies/regress/tolerance.h"
#include "dlavp/platform/traces/validate/comparison.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {
namespace {

void compare_entries(const Baseline& baseline) {
    for (const auto& [name, snapshot] : baseline) {
        changed_inputs(baseline.begin()->second, snapshot);
        moved_layers_table(moved_layers(baseline.begin()->second, snapshot), 4).text();
    }
}

}  // namespace
}  // namespace dlavp::platform

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp::platform;
    static const std::string path = std::filesystem::temp_directory_path() / fmt::format("dlavp-fuzz-{}", getpid());
    if (size == 0) return 0;
    const std::string text(data + 1, data + size);
    dlavp::write_file(path, text);
    try {
        if (data[0] % 5 == 0) compare_entries(read_baseline(path));
        if (data[0] % 5 == 1) diff_command({path, path});  // prints, so pass -close_fd_mask=1
        if (data[0] % 5 == 2)
            Tolerances({text}).allows("cycles.total", {{"cycles.total", 100}}, {{"cycles.total", 101}});
        if (data[0] % 5 == 3) read_technology(path);
        if (data[0] % 5 == 4) read_rtl_measurements(path);
    } catch (const dlavp::InputError&) {
        // A refusal is the right answer to most inputs.
    }
    return 0;
}
