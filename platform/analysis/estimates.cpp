#include "dlavp/platform/analysis/estimates.h"

#include <fmt/core.h>

#include <algorithm>
#include <vector>

#include "dlavp/platform/settings/settings.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

struct Figure {
    const char* name = "";
    double Technology::*member = nullptr;
    const char* meaning = "";
};

const std::vector<Figure> figures{
#define DLAVP_FIGURE(name, value, meaning) {#name, &Technology::name, meaning},
#include "dlavp/platform/analysis/technology.def"
#undef DLAVP_FIGURE
};

double cores_mm2(const SocSpec& system, const Technology& technology) {
    const arch::Config& config = system.config;
    const double cbuf_kib = config.cbuf_banks * (config.cbuf_bank_bytes() / 1024.0);
    return system.cores *
           (technology.core_mm2 + config.macs() * technology.mac_mm2 + cbuf_kib * technology.cbuf_mm2_per_kib);
}

double sram_mm2(const SocSpec& system, const Technology& technology) {
    return static_cast<double>(system.sram.size) / 1024 * technology.sram_mm2_per_kib;
}

}  // namespace

Technology read_technology(const std::string& path) {
    Technology technology;
    for (const Setting& setting : Settings::load(path).all()) {
        const auto figure = std::ranges::find(figures, setting.key, &Figure::name);
        if (figure == figures.end()) {
            std::vector<std::string> names(figures.size());
            std::ranges::transform(figures, names.begin(), &Figure::name);
            setting.key_places.front().refuse(fmt::format("unknown figure '{}'", setting.key),
                                              suggest(setting.key, names));
        }
        if (setting.number() < 0 || setting.number() > 1e9) setting.refuse("give a figure from 0 to 1e9");
        technology.*figure->member = setting.number();
    }
    return technology;
}

std::string technology_text() {
    std::string text = "# For 16 nm. \"Fit\" is a fit to the area and power table of NVIDIA's NVDLA primer.\n";
    for (const Figure& figure : figures) {
        text += fmt::format("{:<32}# {}\n", fmt::format("{}: {}", figure.name, Technology{}.*figure.member),
                            figure.meaning);
    }
    return text;
}

double area_mm2(const SocSpec& system, const Technology& technology) {
    return cores_mm2(system, technology) + sram_mm2(system, technology);
}

Consumption idle_power(const SocSpec& system, const Technology& technology) {
    const double chip_mw = cores_mm2(system, technology) * technology.idle_mw_per_mm2 +
                           sram_mm2(system, technology) * technology.sram_idle_mw_per_mm2;
    const std::uint32_t channels = system.dram.dram ? system.dram.dram->channels : 1;
    return {chip_mw * 1e-3, channels * technology.dram_idle_mw_per_channel * 1e-3};
}

Consumption dynamic_energy(const Inference& inference, const Technology& technology, EnergyBasis basis) {
    double macs = 0;
    for (const LayerSpan& layer : inference.layers) macs += static_cast<double>(layer.macs);
    const auto sram_bytes = static_cast<double>(inference.sram_read_bytes + inference.sram_write_bytes);
    const auto dram_bytes = static_cast<double>(inference.dram_read_bytes + inference.dram_write_bytes);
    const double mac_pj = basis.fp16 ? technology.fp16_mac_pj : technology.mac_pj;
    const double dram_pj = basis.low_power_dram ? technology.lpddr_pj_per_byte : technology.ddr_pj_per_byte;
    return {(macs * mac_pj + sram_bytes * technology.sram_pj_per_byte) * 1e-12, dram_bytes * dram_pj * 1e-12};
}

}  // namespace dlavp::platform
