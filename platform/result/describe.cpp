#include "dlavp/platform/result/describe.h"

#include <algorithm>
#include <map>

#include "dlavp/models/nvdla/arch/pipeline_name.h"
#include "dlavp/platform/analysis/time_shares.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

double share_of(double part, double whole) { return whole == 0 ? 0 : part / whole; }

Json value_of(const Node& node) {
    if (node.kind == Node::Kind::scalar) {
        const Json number = parse_number(node.text) ? Json::parse(node.text, nullptr, false) : Json();
        return number.is_number() ? number : Json(node.text);
    }
    Json value = node.kind == Node::Kind::list ? Json::array() : Json::object();
    for (const Node& item : node.items) (value.is_array() ? value.emplace_back() : value[item.key]) = value_of(item);
    return value;
}

Json describe_stalls(const std::array<std::uint64_t, timing::stall_count>& stalls) {
    Json::object_t causes;
    causes.reserve(stalls.size());
    for (std::size_t i = 0; i < stalls.size(); ++i) causes.emplace_back(timing::stall_names[i], stalls[i]);
    return causes;
}

Json describe_layer(const arch::Config& config, const LayerSpan& layer) {
    const std::uint64_t active = active_cycles(layer);
    Json entry = object_of({{"name", layer.name},
                            {"engine", layer.engine},
                            {"pipeline", arch::pipeline_name(layer.pipeline)},
                            {"core", layer.core},
                            {"nodes", layer.nodes},
                            {"start", layer.start},
                            {"end", layer.end},
                            {"active", active},
                            {"work", layer.work},
                            {"stalls", describe_stalls(layer.stalls)},
                            {"macs", layer.macs},
                            {"mac_use", share_of(layer.macs, active * config.macs())},
                            {"dram_read_bytes", layer.dram_read_bytes},
                            {"dram_write_bytes", layer.dram_write_bytes},
                            {"sram_read_bytes", layer.sram_read_bytes},
                            {"sram_write_bytes", layer.sram_write_bytes},
                            {"validated", layer.validated}});
    if (layer.rtl_cycles != 0) entry["rtl_cycles"] = layer.rtl_cycles;
    return entry;
}

double frames_per_second(const SocSpec& system, const WorkloadMeasurements& measured, double rate) {
    const bool keeps_up = rate > 0 && measured.missed_deadlines == 0;
    return keeps_up ? rate : share_of(system.clock.hertz(), measured.cycles_per_inference);
}

Json describe_frames(const SocSpec& system, const WorkloadMeasurements& measured, double rate) {
    const double cycle_ms = 1e3 / system.clock.hertz();
    return {{"timed", measured.samples},
            {"latency_ms", static_cast<double>(measured.first.total_cycles) * cycle_ms},
            {"mean_latency_ms", measured.mean_latency_cycles * cycle_ms},
            {"worst_latency_ms", static_cast<double>(measured.worst_latency_cycles) * cycle_ms},
            {"per_second", frames_per_second(system, measured, rate)},
            {"missed_deadlines", measured.missed_deadlines}};
}

Json describe_estimates(const Scenario& scenario, const Measurements& measured, const Technology& technology) {
    const Setting* dram = scenario.settings.find("platform.dram.model");
    const EnergyBasis basis{.low_power_dram = dram == nullptr || !lower_case(dram->value.text).starts_with("ddr")};
    Consumption power = idle_power(scenario.system, technology);
    double frames = 0;
    for (std::size_t i = 0; i < measured.workloads.size(); ++i) {
        const double rate = frames_per_second(scenario.system, measured.workloads[i], scenario.workloads[i].rate);
        EnergyBasis own = basis;
        own.fp16 = scenario.compile.precision == compiler::CompileOptions::Precision::fp16;
        const Consumption energy = dynamic_energy(measured.workloads[i].first, technology, own);
        power.chip += energy.chip * rate;
        power.dram += energy.dram * rate;
        frames += rate;
    }
    return {{"area_mm2", area_mm2(scenario.system, technology)},
            {"power_mw", (power.chip + power.dram) * 1e3},
            {"chip_power_mw", power.chip * 1e3},
            {"dram_power_mw", power.dram * 1e3},
            {"energy_mj", share_of((power.chip + power.dram) * 1e3, frames)}};
}

}  // namespace

Json describe_settings(const Settings& settings, const std::vector<std::string>& hidden) {
    std::map<std::string, Json> sorted;
    for (const Setting& setting : settings.all()) {
        if (std::ranges::any_of(hidden, [&](const std::string& start) { return setting.key.starts_with(start); }))
            continue;
        if (setting.value.kind != Node::Kind::null) sorted[setting.key] = value_of(setting.value);
    }
    return sorted;
}

Json describe_platform(const SocSpec& system) {
    const char* preset = arch::preset_name(system.config);
    Json nvdla{
        {"config", preset != nullptr ? preset : "custom"}, {"cores", system.cores}, {"clock", system.clock.hertz()}};
    for (const arch::Parameter& parameter : arch::parameters) nvdla[parameter.name] = system.config.*parameter.member;
    const double port = system.cores * system.config.bus_bytes();
    const double dram = system.dram.dram ? system.dram.dram->peak_bytes_per_second() / system.clock.hertz() : port;
    return {{"nvdla", nvdla},
            {"macs", system.cores * system.config.macs()},
            {"cbuf_bytes", system.config.cbuf_banks * system.config.cbuf_bank_bytes()},
            {"sram_bytes", system.sram.size},
            {"port_bytes", system.config.bus_bytes()},
            {"dram_bytes_per_cycle", std::min(port, dram)}};
}

Json describe_timing(const SocSpec& system, const WorkloadMeasurements& measured, double rate, bool with_layers) {
    const Inference& first = measured.first;
    const TimeShares time = share_out_time(first, system.config.bus_bytes());
    Json layers = Json::array();
    std::array<std::uint64_t, timing::stall_count> stalls{};
    std::uint64_t macs = 0;
    std::uint32_t cores = 0;
    for (const LayerSpan& layer : first.layers) {
        if (with_layers) layers.push_back(describe_layer(system.config, layer));
        for (std::size_t i = 0; i < stalls.size(); ++i) stalls[i] += layer.stalls[i];
        macs += layer.macs;
        cores |= 1U << layer.core;
    }
    const double mac_slots = static_cast<double>(first.total_cycles) * system.config.macs() * std::popcount(cores);
    return {{"cycles",
             {{"total", first.total_cycles},
              {"accelerator", first.accelerator_cycles},
              {"host", first.host_cycles},
              {"validated", std::ranges::all_of(first.layers, &LayerSpan::validated)}}},
            {"frames", describe_frames(system, measured, rate)},
            {"macs", {{"total", macs}, {"use", share_of(macs, mac_slots)}}},
            {"memory",
             {{"dram_read_bytes", first.dram_read_bytes},
              {"dram_write_bytes", first.dram_write_bytes},
              {"sram_read_bytes", first.sram_read_bytes},
              {"sram_write_bytes", first.sram_write_bytes}}},
            {"stalls", describe_stalls(stalls)},
            {"time",
             {{"computation", time.computation},
              {"communication", time.communication},
              {"both", time.both},
              {"idle", time.idle}}},
            {"layers", std::move(layers)}};
}

Json describe_system(const Scenario& scenario, const Measurements& measured, const Technology& technology) {
    const bus::Time interval = scenario.system.clock.time(measured.cycles);
    Json traffic = Json::array();
    for (std::size_t i = 0; i < measured.traffic_bytes.size(); ++i) {
        traffic.push_back({{"name", scenario.system.traffic.at(i).name},
                           {"bytes_per_second", share_of(measured.traffic_bytes[i], interval) * bus::second}});
    }
    return {{"dram",
             {{"bytes_per_second", measured.dram.bytes_per_second(interval)},
              {"read_latency_ns", measured.dram.mean_read_latency_ns()},
              {"row_hit_rate", measured.dram.row_hit_rate()},
              {"row_hits", measured.dram.row_hits},
              {"row_misses", measured.dram.row_misses},
              {"row_conflicts", measured.dram.row_conflicts}}},
            {"traffic", traffic},
            {"estimates", describe_estimates(scenario, measured, technology)}};
}

}  // namespace dlavp::platform
