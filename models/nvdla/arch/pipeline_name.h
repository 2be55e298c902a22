#pragma once

#include "dlavp/models/nvdla/arch/operation.h"

namespace dlavp::arch {

/// As "conv+sdp".
constexpr const char* pipeline_name(Pipeline pipeline) {
    constexpr const char* names[] = {"conv+sdp", "conv+sdp+pdp", "sdp", "sdp+pdp", "pdp", "cdp", "bdma", "rubik"};
    static_assert(sizeof names / sizeof names[0] == static_cast<size_t>(Pipeline::rubik) + 1);
    return names[static_cast<size_t>(pipeline)];
}

}  // namespace dlavp::arch
