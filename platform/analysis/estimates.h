#pragma once

#include <string>

#include "dlavp/platform/soc/soc_spec.h"
#include "dlavp/platform/workloads/network/measurements.h"

// Power and area of the cores, SRAM and DRAM, from counted events and a table of figures. The host is left out.
namespace dlavp::platform {

struct Technology {
#define DLAVP_FIGURE(name, value, meaning) double name = value;
#include "dlavp/platform/analysis/technology.def"
#undef DLAVP_FIGURE
};

/// The defaults, with the figures of a YAML file in their place. Throws InputError.
Technology read_technology(const std::string& path);

/// The defaults as such a file, with their meanings and sources.
std::string technology_text();

/// On the chip and in DRAM, in joules or in watts.
struct Consumption {
    double chip = 0;
    double dram = 0;
};

double area_mm2(const SocSpec& system, const Technology& technology);
Consumption idle_power(const SocSpec& system, const Technology& technology);

/// Which of the table's alternatives apply.
struct EnergyBasis {
    bool fp16 = false;
    bool low_power_dram = true;
};

/// What one inference adds to the idle power.
Consumption dynamic_energy(const Inference& inference, const Technology& technology, EnergyBasis basis);

}  // namespace dlavp::platform
