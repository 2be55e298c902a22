#include <algorithm>
#include <random>
#include <set>
#include <utility>

#include "dlavp/compiler/frontend/kernel/kernel.h"
#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/compiler/ir/graph/contraction.h"
#include "dlavp/support/text.h"

namespace dlavp::compiler::kernel {
namespace {

class GraphWriter {
public:
    GraphWriter(const Kernel& kernel, const std::map<std::string, Tensor>& values) : kernel_(kernel), values_(values) {
        for (const auto& [name, size] : kernel.sizes) {
            index_names_.push_back(name);
            extents_.push_back(size);
        }
    }

    Graph write() {
        for (const Equation& equation : kernel_.equations) {
            try {
                define(equation);
            } catch (const Mistake&) {
                throw;
            } catch (const InputError& error) {
                throw Mistake(equation.result.tensor.at, error.what(), "use smaller sizes, or fewer indices");
            }
        }
        for (const Name& constant : kernel_.constants) {
            if (!read_.contains(constant.text)) {
                throw Mistake(constant.at, fmt::format("no equation reads '{}'", constant.text),
                              suggest(constant.text, {read_.begin(), read_.end()}));
            }
        }
        for (const Equation& equation : kernel_.equations) {
            const std::string& name = equation.result.tensor.text;
            if (!read_.contains(name)) graph_.add_output(name, tensors_.at(name));
        }
        return std::move(graph_);
    }

private:
    bool is_constant(const std::string& name) const {
        return std::ranges::find(kernel_.constants, name, &Name::text) != kernel_.constants.end();
    }

    Labelled label(const Access& access) const {
        Labelled labelled;
        for (const Name& index : access.indices) {
            const auto found = std::ranges::find(index_names_, index.text);
            if (found == index_names_.end()) {
                throw Mistake(index.at, fmt::format("the index '{}' has no size", index.text),
                              fmt::format("add a line such as 'size {} = 64'", index.text));
            }
            labelled.indices.push_back(static_cast<Index>(found - index_names_.begin()));
            labelled.shape.push_back(extents_[labelled.indices.back()]);
        }
        to_extents(labelled.shape);  // refuses what is too large
        return labelled;
    }

    ValueId declare(const Name& name, const Shape& shape) {
        declared_elements_ += element_count(shape);
        if (declared_elements_ > operators::largest_tensor) {
            throw Mistake(name.at,
                          fmt::format("the inputs and constants have more than {} elements", operators::largest_tensor),
                          "use smaller sizes");
        }
        if (!is_constant(name.text)) return graph_.add_input(name.text, shape);
        const auto given = values_.find(name.text);
        if (given == values_.end()) return graph_.add_constant(random_tensor(shape, name.text));
        if (given->second.shape != shape) {
            throw Mistake(name.at,
                          fmt::format("'{}' is {}, but its file holds {}", name.text, dlavp::to_string(shape),
                                      dlavp::to_string(given->second.shape)),
                          "change the sizes or the file");
        }
        return graph_.add_constant(given->second);
    }

    Labelled read(const Access& access) {
        const Name& name = access.tensor;
        Labelled factor = label(access);
        if (!tensors_.contains(name.text)) tensors_[name.text] = declare(name, factor.shape);
        factor.value = tensors_.at(name.text);
        read_.insert(name.text);
        const Shape& shape = graph_.values[factor.value].shape;
        if (shape != factor.shape) {
            throw Mistake(name.at,
                          fmt::format("'{}' is {} here, but {} before", name.text, dlavp::to_string(factor.shape),
                                      dlavp::to_string(shape)),
                          "use indices of the same sizes");
        }
        return factor;
    }

    ValueId emit(Opcode opcode, const std::vector<ValueId>& operands, const Attributes& attributes = {}) {
        return graph_.add_node(opcode, operands, attributes, static_cast<OriginId>(graph_.origins.size() - 1));
    }

    ValueId compute(const Product& product, const Indices& result) {
        const auto coefficient = [&] { return graph_.add_constant(Tensor{{}, {product.coefficient}}); };
        if (product.factors.empty()) return coefficient();
        std::vector<Labelled> factors;
        factors.reserve(product.factors.size());
        for (const Access& access : product.factors) factors.push_back(read(access));
        Contractor contractor(extents_, [this](auto... arguments) { return emit(arguments...); });
        const ValueId sum = contractor.contract(factors, result).value;
        return product.coefficient == 1 ? sum : emit(Opcode::mul, {sum, coefficient()});
    }

    void define(const Equation& equation) {
        const Name& name = equation.result.tensor;
        const Labelled result = label(equation.result);
        if (std::set(result.indices.begin(), result.indices.end()).size() < result.indices.size()) {
            throw Mistake(name.at, fmt::format("'{}' repeats an index on the left", name.text), "name each axis apart");
        }
        graph_.origins.push_back({.name = name.text, .type = "Einsum"});
        const std::size_t nodes_before = graph_.nodes.size();
        ValueId sum = compute(equation.terms[0], result.indices);
        for (std::size_t term = 1; term < equation.terms.size(); ++term) {
            sum = emit(Opcode::add, {sum, compute(equation.terms[term], result.indices)});
        }
        if (graph_.values[sum].shape != result.shape)
            sum = emit(Opcode::expand, {sum}, {.shape = to_extents(result.shape)});
        if (graph_.nodes.size() == nodes_before) sum = emit(Opcode::identity, {sum});
        if (is_constant(name.text) || !tensors_.emplace(name.text, sum).second) {
            throw Mistake(name.at, fmt::format("'{}' is already constant, read or defined", name.text),
                          "give the result a new name");
        }
        graph_.values[sum].name = name.text;
    }

    const Kernel& kernel_;
    const std::map<std::string, Tensor>& values_;
    std::vector<std::string> index_names_;
    std::vector<std::int64_t> extents_;
    Graph graph_{.name = "kernel"};
    std::map<std::string, ValueId> tensors_;
    std::set<std::string> read_;
    std::int64_t declared_elements_ = 0;
};

}  // namespace

Graph to_graph(const Kernel& kernel, const std::map<std::string, Tensor>& values) {
    return GraphWriter(kernel, values).write();
}

Tensor random_tensor(const Shape& shape, const std::string& seed) {
    const std::vector<unsigned char> bytes(seed.begin(), seed.end());
    std::seed_seq sequence(bytes.begin(), bytes.end());
    std::mt19937 random(sequence);
    Tensor tensor{shape, std::vector<float>(static_cast<std::size_t>(element_count(shape)))};
    // 24 bits are exact in a float.
    for (float& value : tensor.values) value = static_cast<float>(random() >> 8) / (1 << 23) - 1;
    return tensor;
}

}  // namespace dlavp::compiler::kernel
