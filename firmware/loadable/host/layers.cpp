#include "dlavp/firmware/loadable/host/layers.h"

#include <algorithm>
#include <array>
#include <deque>

namespace dlavp::loadable {
namespace {

arch::Pipeline pipeline_of(Engine first, Engine last) {
    using enum arch::Pipeline;
    for (const arch::Pipeline pipeline : {conv_sdp, conv_sdp_pdp, sdp, sdp_pdp, pdp, cdp, bdma}) {
        if (first_engine(pipeline) == first && last_engine(pipeline) == last) return pipeline;
    }
    return rubik;
}

/// The operations of each layer, in the order of the layers' last operations. An engine takes what the one before it
/// sends in the order in which that was sent.
std::vector<std::vector<std::uint32_t>> chain_operations(const std::vector<Operation>& operations) {
    std::vector<std::vector<std::uint32_t>> chains;
    std::array<std::deque<std::vector<std::uint32_t>>, engine_count> arriving;
    for (std::uint32_t index = 0; index < operations.size(); ++index) {
        const Operation& operation = operations[index];
        const auto engine = static_cast<std::size_t>(operation.engine);
        std::vector<std::uint32_t> chain;
        if (operation.fed) {
            require(!arriving[engine].empty(), "an operation waits for data that no engine sends");
            chain = std::move(arriving[engine].front());
            arriving[engine].pop_front();
        }
        chain.push_back(index);
        if (operation.feeds) {
            arriving[engine + 1].push_back(std::move(chain));
        } else {
            chains.push_back(std::move(chain));
        }
    }
    for (const auto& left : arriving) require(left.empty(), "an operation sends data that no engine takes");
    return chains;
}

/// The firmware gives each engine its operations by number, which must be the order of the engine's links.
void check_queues(const std::vector<Operation>& operations) {
    std::array<std::int32_t, engine_count> next{};
    next.fill(wire::none);
    for (auto index = static_cast<std::int32_t>(operations.size()) - 1; index >= 0; --index) {
        const auto engine = static_cast<std::size_t>(operations[index].engine);
        require(operations[index].dependencies.consumers[engine].operation == next[engine],
                "an engine's operations are not linked in order");
        next[engine] = index;
    }
}

}  // namespace

std::vector<HardwareLayer> read_layers(const AcceleratorTask& task, std::size_t first_operation) {
    std::vector<Operation> operations;
    arch::Job unused;
    for (std::uint32_t index = 0; index < task.operations(); ++index) operations.push_back(task.read(index, unused));
    check_queues(operations);

    const auto chains = chain_operations(operations);
    std::vector<HardwareLayer> layers(chains.size());
    std::vector<std::uint32_t> layer_of(operations.size());
    for (std::uint32_t position = 0; position < chains.size(); ++position) {
        const std::vector<std::uint32_t>& chain = chains[position];
        HardwareLayer& layer = layers[position];
        const Engine first = operations[chain.front()].engine;
        layer.name = name_of(first) + std::to_string(first_operation + chain.front());
        layer.job.pipeline = pipeline_of(first, operations[chain.back()].engine);
        for (const std::uint32_t index : chain) {
            const Operation operation = task.read(index, layer.job);
            arch::Lut& lut = operation.engine == Engine::cdp ? layer.job.cdp.lut : layer.job.sdp.lut;
            if (operation.lut != wire::none) task.read_lut(operation.lut, lut);
            layer_of[index] = position;
        }
    }
    for (std::uint32_t index = 0; index < operations.size(); ++index) {
        for (const wire::Consumer& consumer : operations[index].dependencies.consumers) {
            if (consumer.operation == wire::none || consumer.event != Event::completed) continue;
            std::vector<std::uint32_t>& after = layers[layer_of[consumer.operation]].after;
            if (std::ranges::count(after, layer_of[index]) == 0) after.push_back(layer_of[index]);
        }
    }
    return layers;
}

}  // namespace dlavp::loadable
