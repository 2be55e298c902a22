#pragma once

#include "dlavp/compiler/ir/graph/graph.h"
#include "dlavp/platform/data/samples.h"
#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::platform {

/// Returns the graph of a workload's kernel. Throws InputError, pointing into the scenario.
compiler::Graph kernel_graph(const Scenario& scenario, const WorkloadSpec& spec);

/// Returns seeded random data for each of a graph's inputs. Data for different purposes differ.
std::vector<Samples> random_samples(const compiler::Graph& graph, const std::string& purpose, std::size_t count);

}  // namespace dlavp::platform
