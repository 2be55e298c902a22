#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/platform/workloads/network/measurements.h"

namespace dlavp::platform {

/// What had to wait for what in one inference, found from the addresses and engines that were observed.
struct DependenceGraph {
    enum class Kind { layer, host, transfer };

    struct Operation {
        const Span* span = nullptr;
        Kind kind = Kind::layer;
        std::string component{};  ///< as "core0.conv", "host" or "link"
        std::uint64_t ready = 0;  ///< when the last of its predecessors ended
        std::uint64_t slack = 0;  ///< how much later it could have ended without delaying the inference
    };

    /// `buffer` is the reuse of memory, and `order` a wait that only the firmware's order explains.
    enum class Cause { data, buffer, engine, order };

    struct Edge {
        std::size_t from = 0;
        std::size_t to = 0;
        Cause cause = Cause::data;
        std::uint64_t bytes = 0;
    };

    static constexpr std::size_t firmware = SIZE_MAX;

    /// A stretch of the critical path, spent in an operation or in the firmware between two.
    struct Step {
        std::size_t operation = firmware;
        std::uint64_t start = 0;
        std::uint64_t end = 0;
    };

    std::vector<Operation> operations{};  ///< by end
    std::vector<Edge> edges{};
    std::vector<Step> critical_path{};
};

/// The graph points into `inference`.
DependenceGraph build_dependence_graph(const Inference& inference);

}  // namespace dlavp::platform
