#pragma once

#include <array>

#include "dlavp/firmware/loadable/host/program.h"

// From the engines' operations to NVIDIA's descriptors.
namespace dlavp::loadable {

struct Descriptors {
    std::array<std::uint8_t, wire::operation_bytes> operation{};
    std::array<std::uint8_t, wire::surface_bytes> surface{};
};

/// Gives a task the addresses and tables that its descriptors ask for.
class Resources {
public:
    virtual wire::Reference reference(arch::Location at) = 0;
    /// For BDMA, whose descriptors have no offsets.
    virtual std::int16_t exact_slot(arch::Location at) = 0;
    virtual std::int16_t lut(const wire::Lut& lut) = 0;
    /// How far apart two addresses will be once loaded, so they must share a region.
    virtual std::int64_t distance(arch::Location from, arch::Location to) = 0;

protected:
    ~Resources() = default;
};

/// That engine's part of the job.
Descriptors describe(const arch::Config& config, const arch::Job& job, Engine engine, Resources& resources);

}  // namespace dlavp::loadable
