#pragma once

#include <string>

#include "dlavp/firmware/loadable/host/read.h"

namespace dlavp::platform {

/// As "m3+0x1000", with the memory entry's number.
std::string place_text(arch::Location at);

const char* type_text(loadable::ElementType type);
const char* use_text(loadable::Region::Use use);
const char* operation_text(const loadable::HostStep& step);

/// The columns that describe a hardware layer.
struct LayerText {
    std::string engines{};
    std::string input{};
    std::string output{};
    std::string operation{};
};

LayerText layer_text(const arch::Job& job);

}  // namespace dlavp::platform
