#pragma once

#include <functional>

#include "dlavp/firmware/loadable/host/program.h"

// The part of a program that only people and the platform need: names, shapes, scales and counts.
namespace dlavp::loadable {

/// `relocate` gives the address to store for each of the program's.
Bytes write_manifest(const Program& program, const std::function<arch::Location(arch::Location)>& relocate);

/// Adds the manifest to a program that already has its layers and steps. Throws Malformed.
void read_manifest(ByteSpan manifest, std::uint32_t version, Program& program);

}  // namespace dlavp::loadable
