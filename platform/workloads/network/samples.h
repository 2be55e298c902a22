#pragma once

#include "dlavp/platform/workloads/network/plan.h"

// All that the platform does to data outside simulated time: each element is converted once, and stored or fetched.
namespace dlavp::platform {

/// Throws InputError if the data does not match the loadable's inputs.
void store_inputs(Soc& system, const loadable::Loadable& loadable, const Instance& instance, const SampleData& data);

SampleData fetch_outputs(Soc& system, const loadable::Loadable& loadable, const Instance& instance);

/// As TensorReader says.
void fetch_tensor(Soc& system, Soc::Side side, const Instance& instance, const loadable::StoredTensor& tensor,
                  std::span<float> values);

}  // namespace dlavp::platform
