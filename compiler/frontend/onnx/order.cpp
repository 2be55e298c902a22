#include "dlavp/compiler/frontend/onnx/order.h"

#include <set>

#include "dlavp/support/error.h"

namespace dlavp::compiler {
namespace {

/// Adds the inputs, and the names that the operation's branches use.
void collect_reads(const onnx_file::Operation& operation, std::vector<std::string>& names) {
    names.insert(names.end(), operation.inputs.begin(), operation.inputs.end());
    for (const auto& entry : operation.attributes) {
        if (!entry.second.body) continue;
        for (const auto& inner : entry.second.body->operations) collect_reads(inner, names);
        names.insert(names.end(), entry.second.body->outputs.begin(), entry.second.body->outputs.end());
    }
}

/// This is a depth-first walk with a stack of its own, because graphs can be deeper than the call stack.
class DependencyWalk {
public:
    DependencyWalk(const onnx_file::Body& body, const std::string& path) : body_(body), path_(path) {
        std::set<std::string> inputs;
        for (const auto& declaration : body.inputs) inputs.insert(declaration.input.name);
        for (std::size_t index = 0; index < body.operations.size(); ++index) {
            for (const std::string& name : body.operations[index].outputs) {
                if (name.empty()) continue;
                if (!producers_.emplace(name, index).second || body.constants.contains(name) || inputs.contains(name)) {
                    refuse(path, "node '{}': tensor '{}' is defined twice", body.operations[index].name, name);
                }
            }
        }
    }

    /// Gives the producers of `names` and all that they need, each after its own needs.
    std::vector<std::size_t> from(const std::vector<std::string>& names) const {
        enum class State { unseen, open, done };
        struct Frame {
            std::size_t index = 0;
            std::vector<std::string> reads{};
            std::size_t next = 0;
        };
        std::vector<State> states(body_.operations.size(), State::unseen);
        std::vector<std::size_t> order;
        std::vector<Frame> stack{{.reads = names}};
        while (stack.size() > 1 || stack[0].next < names.size()) {
            Frame& frame = stack.back();
            if (frame.next == frame.reads.size()) {
                states[frame.index] = State::done;
                order.push_back(frame.index);
                stack.pop_back();
                continue;
            }
            const auto producer = producers_.find(frame.reads[frame.next++]);
            if (producer == producers_.end() || states[producer->second] == State::done) continue;
            const onnx_file::Operation& operation = body_.operations[producer->second];
            if (states[producer->second] == State::open) {
                refuse(path_, "node '{}' ({}): the graph has a cycle, as this node depends on its own output '{}'",
                       operation.name, operation.type, producer->first);
            }
            states[producer->second] = State::open;
            stack.push_back({.index = producer->second});
            collect_reads(operation, stack.back().reads);
        }
        return order;
    }

private:
    const onnx_file::Body& body_;
    const std::string& path_;
    std::map<std::string, std::size_t> producers_;
};

}  // namespace

std::vector<const onnx_file::Operation*> needed_operations(const onnx_file::Body& body,
                                                           const std::vector<std::string>& outputs,
                                                           const std::string& path) {
    const DependencyWalk walk(body, path);
    const std::vector<std::size_t> needed = walk.from(outputs);
    std::vector<std::string> in_file_order;
    for (const std::size_t index : std::set<std::size_t>(needed.begin(), needed.end())) {
        const std::vector<std::string>& names = body.operations[index].outputs;
        in_file_order.insert(in_file_order.end(), names.begin(), names.end());
    }
    std::vector<const onnx_file::Operation*> operations;
    for (const std::size_t index : walk.from(in_file_order)) operations.push_back(&body.operations[index]);
    return operations;
}

}  // namespace dlavp::compiler
