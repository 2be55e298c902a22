#pragma once

#include <algorithm>
#include <cmath>

namespace dlavp::platform {

/// These are the sums behind a comparison of the platform's values with the reference's.
struct Agreement {
    double cross = 0;
    double platform_energy = 0;
    double reference_energy = 0;
    double error_energy = 0;

    void add(double platform, double reference) {
        add({platform * reference, platform * platform, reference * reference,
             (platform - reference) * (platform - reference)});
    }

    void add_if_finite(double platform, double reference) {
        if (std::isfinite(reference)) add(platform, reference);
    }

    void add(const Agreement& other) {
        cross += other.cross;
        platform_energy += other.platform_energy;
        reference_energy += other.reference_energy;
        error_energy += other.error_energy;
    }

    /// Returns 1 if both sides are all zeros, and 0 if only one is or a value was not finite.
    double cosine() const {
        if (error_energy == 0) return 1;
        const double value = cross / std::sqrt(platform_energy * reference_energy);
        return std::isfinite(value) ? std::min(value, 1.0) : 0;
    }

    /// Returns the error's root mean square over the reference's, or over the platform's if that is larger.
    double relative_error() const {
        return error_energy == 0 ? 0 : std::sqrt(error_energy / std::max(reference_energy, platform_energy));
    }
};

}  // namespace dlavp::platform
