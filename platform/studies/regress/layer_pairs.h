#pragma once

#include "dlavp/platform/studies/regress/snapshot.h"

namespace dlavp::platform {

/// A layer that is new has no `before`, and one that is gone has no `after`.
struct LayerPair {
    const LayerSnapshot* before = nullptr;
    const LayerSnapshot* after = nullptr;
};

/// Finds each layer again by its name, shape and position, because exporting a model anew may change every name.
std::vector<LayerPair> pair_layers(const std::vector<LayerSnapshot>& before, const std::vector<LayerSnapshot>& after);

}  // namespace dlavp::platform
