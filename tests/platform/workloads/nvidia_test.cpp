#include <algorithm>
#include <catch2/catch.hpp>

#include "dlavp/platform/workloads/network/runner.h"
#include "dlavp/support/csv.h"
#include "dlavp/support/processes.h"
#include "dlavp/tests/firmware/examples/programs.h"
#include "dlavp/tests/harness/reference_data.h"

namespace dlavp::platform {
namespace {

struct Reference {
    std::string loadable{};
    std::string input{};
    std::string expected{};
    arch::Config config{};
    double rtl_cycles = 0;

    loadable::Loadable open() const { return loadable::read(read_file(loadable), loadable, config); }
};

std::vector<Reference> references(const std::string& family) {
    const std::string root = testing::reference_data("loadables/" + family) + "/";
    const CsvTable table(root + "index.csv");
    std::vector<Reference> list;
    for (const CsvRow& row : table.rows()) {
        const std::string path = root + table.cell(row, "path");
        Reference reference{path + "/net.nvdla", path + "/input.bin", path + "/expected.bin"};
        if (family == "upstream") {
            const std::string input = table.cell(row, "input");
            reference = {path, input.empty() ? "" : root + input, root + table.cell(row, "expected")};
        }
        for (const arch::Preset& preset : arch::presets) {
            if (table.cell(row, "config") == preset.name) reference.config = preset.config;
        }
        reference.rtl_cycles = std::stod("0" + table.cell(row, "rtl_cycles"));
        list.push_back(reference);
    }
    return list;
}

bool gives_expected_bytes(const Reference& reference, const loadable::Loadable& loadable) {
    const std::string output = run_in_child([&] {
        std::string bytes;
        NetworkJob workload{&loadable};
        if (!reference.input.empty()) {
            workload.inputs = [&](std::uint64_t) { return SampleData{{}, {read_file(reference.input)}}; };
        }
        workload.outputs = [&](std::uint64_t, SampleData data) {
            bytes.assign(data.raw[0].begin(), data.raw[0].end());
        };
        simulate({.config = reference.config}, {&workload, 1});
        return bytes;
    });
    return Bytes(output.begin(), output.end()) == read_file(reference.expected);
}

void check_family(const std::string& family) {
    for (const Reference& reference : references(family)) {
        INFO(reference.loadable);
        CHECK(gives_expected_bytes(reference, reference.open()));
    }
}

TEST_CASE("NVIDIA's regression loadables give their expected bytes", "[slow]") { check_family("upstream"); }

TEST_CASE("loadables from NVIDIA's compiler give their expected bytes", "[slow]") { check_family("compiled"); }

TEST_CASE("NVIDIA's programs give the same bytes once our writer has written them", "[slow]") {
    const std::string chosen[] = {"BDMA", "RBK",  "CDP_L0_0_small",  "tiled-nv_small",  "lenet_image-nv_large",
                                  "lut-", "mix-", "branch-nv_small", "resnet8-nv_large"};
    std::size_t checked = 0;
    for (const char* family : {"upstream", "compiled"}) {
        for (const Reference& reference : references(family)) {
            const auto named = [&](const std::string& part) {
                return reference.loadable.find(part) != std::string::npos;
            };
            if (std::ranges::none_of(chosen, named)) continue;
            INFO(reference.loadable);
            CHECK(gives_expected_bytes(reference, testing::written(testing::with_content(reference.open()))));
            ++checked;
        }
    }
    CHECK(checked == std::size(chosen));
}

TEST_CASE("with an ideal host, whole networks take the RTL's cycles within 3%", "[slow]") {
    for (const Reference& reference : references("compiled")) {
        if (reference.rtl_cycles < 100'000) continue;
        const auto cycles = from_message<std::uint64_t>(run_in_child([&] {
            const loadable::Loadable loadable = reference.open();
            const NetworkJob workload{&loadable};
            const SocSpec spec{.config = reference.config, .host = {.ideal = true}, .mode = Mode::timing};
            return to_message(simulate(spec, {&workload, 1}).workloads[0].first.cycles());
        }));
        INFO(reference.loadable);
        CHECK(static_cast<double>(cycles) == Approx(reference.rtl_cycles).epsilon(0.03));
    }
}

TEST_CASE("a loadable of NVIDIA's that cannot be for this configuration is refused") {
    const auto check = [](const std::string& folder, const arch::Config& config) {
        const Reference reference{testing::reference_data("loadables/" + folder + "/net.nvdla"), "", "", config};
        const loadable::Loadable loadable = reference.open();
        const NetworkJob workload{&loadable};
        check_workloads({.config = config}, {&workload, 1});
    };
    CHECK_THROWS_WITH(check("upstream/RBK_L0_0", arch::nv_large), Catch::Contains("only nv_full has"));
    CHECK_THROWS_WITH(check("compiled/lenet-nv_small", arch::nv_large), Catch::Contains("platform.nvdla.config"));
}

}  // namespace
}  // namespace dlavp::platform
