#pragma once

#include "dlavp/platform/result/measurements.h"
#include "dlavp/platform/soc/soc_spec.h"

// Power and area follow from counted events and a table of figures.
namespace dlavp::platform {

struct Technology {
#define DLAVP_FIGURE(name, value, meaning) double name = value;
#include "dlavp/platform/result/technology.def"
#undef DLAVP_FIGURE
};

struct TechnologyFigure {
    const char* name = "";
    double Technology::*member = nullptr;
    const char* meaning = "";
};

inline constexpr TechnologyFigure technology_figures[] = {
#define DLAVP_FIGURE(name, value, meaning) {#name, &Technology::name, meaning},
#include "dlavp/platform/result/technology.def"
#undef DLAVP_FIGURE
};

/// This divides an area, an energy or a power among the parts of the system. The accelerator includes its SRAM.
struct Breakdown {
    double accelerator = 0;
    double host = 0;
    double dram = 0;

    double total() const { return accelerator + host + dram; }
    void add(const Breakdown& other, double times) {
        accelerator += other.accelerator * times;
        host += other.host * times;
        dram += other.dram * times;
    }
};

Breakdown area_mm2(const SocSpec& soc, const Technology& technology);
Breakdown idle_watts(const SocSpec& soc, const Technology& technology);
/// Returns what one inference adds to the idle power.
Breakdown inference_joules(const SocSpec& soc, const Inference& inference, const Technology& technology);
double dram_joules_per_byte(const SocSpec& soc, const Technology& technology);

}  // namespace dlavp::platform
