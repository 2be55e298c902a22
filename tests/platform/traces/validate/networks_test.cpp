#include <catch2/catch.hpp>
#include <cstring>
#include <numeric>

#include "dlavp/models/nvdla/timing/accelerator.h"
#include "dlavp/platform/workloads/network/runner.h"
#include "dlavp/support/csv.h"
#include "dlavp/support/processes.h"
#include "dlavp/tests/harness/reference_data.h"

namespace dlavp::platform {
namespace {

using LayerCycles = std::vector<double>;

std::string network_file(const std::string& network, const std::string& name) {
    return testing::reference_data("loadables/compiled/" + network + "/" + name);
}

/// From the enable of each layer's first engine to the interrupt of its last.
LayerCycles rtl_layer_cycles(const std::string& network) {
    const CsvTable table(network_file(network, "rtl_layers.csv"));
    LayerCycles layers;
    double enabled = 0;
    for (const CsvRow& row : table.rows()) {
        if (table.cell(row, "src") != "fly") enabled = std::stod(table.cell(row, "enable_cycle"));
        if (table.cell(row, "dst") != "fly") layers.push_back(std::stod(table.cell(row, "interrupt_cycle")) - enabled);
    }
    return layers;
}

LayerCycles model_layer_cycles(const std::string& network, SocSpec spec) {
    spec.config = network.ends_with("nv_large") ? arch::nv_large : arch::nv_small;
    spec.host.ideal = true;
    spec.mode = Mode::timing;
    const std::string path = network_file(network, "net.nvdla");
    const std::string message = run_in_child([&] {
        const loadable::Loadable loadable = loadable::read(read_file(path), path, spec.config);
        const NetworkJob workload{&loadable};
        const Measurements measurements = simulate(spec, {&workload, 1});
        std::string cycles;
        for (const auto& layer : measurements.workloads[0].first.layers) {
            cycles += to_message(static_cast<double>(layer.end - layer.start));
        }
        return cycles;
    });
    LayerCycles layers(message.size() / sizeof(double));
    std::memcpy(layers.data(), message.data(), message.size());
    return layers;
}

std::vector<std::string> networks_with_rtl_layers() {
    const CsvTable index(testing::reference_data("loadables/compiled/index.csv"));
    std::vector<std::string> networks;
    for (const CsvRow& row : index.rows()) {
        if (!index.cell(row, "rtl_cycles").empty()) networks.push_back(index.cell(row, "path"));
    }
    REQUIRE_FALSE(networks.empty());
    return networks;
}

}  // namespace

TEST_CASE("each layer of a whole network is within 2% or 30 cycles of the RTL", "[slow]") {
    for (const std::string& network : networks_with_rtl_layers()) {
        const LayerCycles rtl = rtl_layer_cycles(network);
        const LayerCycles model = model_layer_cycles(network, {.dram = {.latency = 32}});
        REQUIRE(model.size() == rtl.size());
        for (std::size_t layer = 0; layer < rtl.size(); ++layer) {
            INFO(network << ", layer " << layer);
            CHECK(model[layer] + timing::interrupt_pin_delay == Approx(rtl[layer]).epsilon(0.02).margin(30));
        }
    }
}

TEST_CASE("on DRAM, single bursts and default chunks agree within 2% or one refresh", "[slow]") {
    for (const std::string& network : networks_with_rtl_layers()) {
        INFO(network);
        SocSpec spec{.dram = {.dram = *dram::find_dram_preset("lpddr4-3200")}};
        // A shift of a few cycles decides whether a refresh falls into a fetch, which is over 1% of a short network.
        // It also decides whether a pool's reads keep meeting the turns of the bus for its own writes.
        const double refresh_cycles = 2000.0 * spec.dram.dram->t_rfc / spec.dram.dram->data_rate;
        const LayerCycles usual = model_layer_cycles(network, spec);
        spec.chunk_bytes = 1;
        const LayerCycles fine = model_layer_cycles(network, spec);
        CHECK(std::accumulate(usual.begin(), usual.end(), 0.0) ==
              Approx(std::accumulate(fine.begin(), fine.end(), 0.0)).epsilon(0.02).margin(refresh_cycles));
    }
}

}  // namespace dlavp::platform
