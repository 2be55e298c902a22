#pragma once

#include <string>

#include "dlavp/firmware/loadable/host/read.h"

namespace dlavp::platform {

struct InspectArguments {
    std::string loadable{};
    bool json = false;
};

/// A loadable's tensors, memory, operations and dependencies, as text.
std::string describe_loadable(const loadable::Loadable& loadable);

/// The same as JSON, without the timeline.
std::string loadable_json(const loadable::Loadable& loadable);

int inspect_command(const InspectArguments& arguments);

}  // namespace dlavp::platform
