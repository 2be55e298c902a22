#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/compiler/frontend/onnx/onnx_file.h"

namespace dlavp::compiler {

/// real = (code - zero_point) * scale, with codes of the given type.
struct CodeGrid {
    float scale = 1;
    std::int32_t zero_point = 0;
    onnx_file::Type type = onnx_file::Type::int8;

    bool operator==(const CodeGrid&) const = default;
};

/// This is what an ONNX tensor's name stands for.
struct Symbol {
    ValueId value = 0;
    onnx_file::Type type = onnx_file::Type::real;
    /// The ONNX tensor holds codes, but `value` the real numbers that they stand for.
    std::optional<CodeGrid> coded{};
};

/// Grows a graph, folding every operation whose operands are constant. Its errors have no place.
class GraphBuilder {
public:
    explicit GraphBuilder(const onnx_file::Model& model);

    Graph& graph() { return graph_; }
    const onnx_file::Model& model() const { return model_; }
    Shape shape(ValueId value) const { return graph_.values[value].shape; }
    /// It is null unless the value is constant.
    const Tensor* known(ValueId value) const { return graph_.values[value].constant.get(); }

    /// The nodes that are emitted from now on stem from this one.
    void begin(const onnx_file::Operation& operation);
    /// Notes that the current ONNX node gave a value, which makes it count unless the value is constant or unused.
    void note_result(ValueId value);
    const std::vector<std::vector<ValueId>>& origin_results() const { return origin_results_; }

    ValueId emit(Opcode opcode, const std::vector<ValueId>& operands, const Attributes& attributes = {});
    ValueId constant(const Shape& shape, std::vector<float> values);
    ValueId scalar(float number) { return constant({}, {number}); }
    /// 0, 1, 2 and so on, along `axis` of a tensor with `rank` axes.
    ValueId count_up(std::int64_t count, int axis, int rank);

    // These emit nothing if they would change nothing.
    ValueId reshape(ValueId value, const Shape& shape);
    ValueId transpose(ValueId value, const std::vector<std::int64_t>& permutation);
    ValueId slice(ValueId value, int axis, std::int64_t start, std::int64_t count, std::int64_t step = 1);
    ValueId scale(ValueId value, float factor);
    /// Gives a vector, or a single number, shaped to broadcast along `axis` of a tensor with `rank` axes.
    ValueId along_axis(ValueId vector, int axis, int rank);

    /// Gives the value, rounded to the grid.
    ValueId round_to(ValueId value, const CodeGrid& grid);
    /// Gives the numbers that the ONNX tensor holds.
    ValueId stored_numbers(const Symbol& symbol);

private:
    std::vector<ValueId> with_plain_numbers(Opcode opcode, std::vector<ValueId> operands);
    void spend(std::int64_t elements, std::uint64_t instructions);

    const onnx_file::Model& model_;
    Graph graph_;
    std::vector<std::vector<ValueId>> origin_results_;
    std::multimap<ValueId, ValueId> roundings_;
    std::int64_t folded_elements_ = 0;
    std::uint64_t folded_instructions_ = 0;
};

/// Gives the same grid with int8 codes.
ModelQuantisation as_int8(const CodeGrid& grid);

}  // namespace dlavp::compiler
