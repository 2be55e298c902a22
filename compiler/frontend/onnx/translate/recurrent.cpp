#include <algorithm>
#include <sstream>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"
#include "dlavp/compiler/ir/graph/call.h"

// Recurrent layers are unrolled. Each gate has matrices of its own, so that no step has to split its channels.
namespace dlavp::compiler {
namespace {

constexpr std::int64_t most_steps = 4096;
constexpr std::size_t most_unrolled_operations = 1 << 18;

enum RecurrentInput : std::size_t {
    sequence,
    input_weights,
    state_weights,
    biases,
    lengths,
    first_h,
    first_c,
    peepholes
};

struct GateFunction {
    Opcode opcode = Opcode::tanh;
    Attributes attributes{};
};

/// Gives the functions of all directions in turn.
std::vector<GateFunction> gate_functions(const OnnxNode& node, const std::string& usual, std::int64_t directions) {
    const onnx_file::Attribute* given = node.attribute("activations");
    std::istringstream names(given != nullptr ? given->text : (directions == 2 ? usual + " " + usual : usual));
    std::map<std::string, std::size_t> used;
    const auto parameter = [&](const std::string& name, float fallback) {
        const onnx_file::Attribute* list = node.attribute(name);
        return list != nullptr && used[name] < list->floats.size() ? list->floats[used[name]++] : fallback;
    };
    const std::map<std::string, Opcode> plain{{"Relu", Opcode::relu},
                                              {"Sigmoid", Opcode::sigmoid},
                                              {"Softplus", Opcode::softplus},
                                              {"Softsign", Opcode::softsign},
                                              {"Tanh", Opcode::tanh}};
    std::vector<GateFunction> functions;
    for (std::string name; names >> name;) {
        if (plain.contains(name)) {
            functions.push_back({plain.at(name)});
        } else if (name == "HardSigmoid") {
            const float slope = parameter("activation_alpha", 0.2F);
            functions.push_back({Opcode::hard_sigmoid, {.alpha = slope, .beta = parameter("activation_beta", 0.5F)}});
        } else {
            reject("the activation '{}' is not supported; use Sigmoid, HardSigmoid, Tanh, Relu, Softplus or Softsign",
                   name);
        }
    }
    if (std::ssize(functions) < directions * (1 + std::ranges::count(usual, ' '))) reject("it has too few activations");
    return functions;
}

/// This is one direction of a layer. Its states are batch x width.
class Recurrence {
public:
    Recurrence(OnnxNode& node, ValueId x, std::int64_t direction, std::int64_t gates,
               std::vector<GateFunction> functions)
        : site_(node),
          build_(node.build),
          direction_(direction),
          batch_(build_.shape(x)[1]),
          width_(node.shape(state_weights)[2]),
          functions_(std::move(functions)),
          h_(first_state(first_h)),
          c_(first_state(first_c)) {
        const Shape shape = build_.shape(x);
        const ValueId rows = build_.reshape(x, {shape[0] * batch_, shape[2]});
        for (std::int64_t gate = 0; gate < gates; ++gate) {
            from_input_.push_back(product(rows, matrix(input_weights, gate), vector(biases, gate)));
            matrices_.push_back(matrix(state_weights, gate));
            state_biases_.push_back(vector(biases, gates + gate));
        }
    }

    ValueId h() const { return h_; }
    ValueId c() const { return c_; }

    void step(std::int64_t time) {
        if (build_.graph().nodes.size() > most_unrolled_operations)
            reject("unrolling gives more than {} operations; use a shorter sequence", most_unrolled_operations);
        time_ = time;
        if (site_.type() == "LSTM") return step_lstm();
        if (site_.type() == "GRU") return step_gru();
        h_ = activate(0, gate_input(0, h_));
    }

private:
    ValueId add(ValueId a, ValueId b) { return build_.emit(Opcode::add, {a, b}); }
    ValueId mul(ValueId a, ValueId b) { return build_.emit(Opcode::mul, {a, b}); }

    ValueId block(RecurrentInput input, std::int64_t index) {
        return build_.slice(build_.slice(site_.input(input), 0, direction_, 1), 1, index * width_, width_);
    }
    ValueId matrix(RecurrentInput input, std::int64_t gate) {
        return build_.transpose(build_.reshape(block(input, gate), {width_, site_.shape(input)[2]}), {1, 0});
    }
    std::optional<ValueId> vector(RecurrentInput input, std::int64_t index) {
        return site_.has_input(input) ? std::optional(block(input, index)) : std::nullopt;
    }
    ValueId product(ValueId rows, ValueId weights, std::optional<ValueId> bias) {
        const ValueId result = build_.emit(Opcode::matmul, {rows, weights});
        return bias ? add(result, *bias) : result;
    }

    ValueId first_state(RecurrentInput input) {
        if (!site_.has_input(input))
            return build_.emit(Opcode::expand, {build_.scalar(0)}, {.shape = to_extents({batch_, width_})});
        return build_.reshape(build_.slice(site_.input(input), site_.flag("layout") ? 1 : 0, direction_, 1),
                              {batch_, width_});
    }

    ValueId from_state(std::size_t gate, ValueId state) { return product(state, matrices_[gate], state_biases_[gate]); }
    ValueId from_input(std::size_t gate) { return build_.slice(from_input_[gate], 0, time_ * batch_, batch_); }
    ValueId gate_input(std::size_t gate, ValueId state) {
        const ValueId present = from_input(gate);
        return add(from_state(gate, state), present);
    }

    ValueId activate(std::size_t function, ValueId x, bool clipped = true) {
        const float limit = site_.number("clip", 0);
        if (clipped && limit > 0) x = build_.emit(Opcode::clip, {x}, {.alpha = -limit, .beta = limit});
        return build_.emit(functions_[function].opcode, {x}, functions_[function].attributes);
    }

    void step_lstm() {
        enum Gate : std::size_t { in, out, forget, cell };
        const auto opening = [&](Gate gate) {
            const ValueId sum = gate_input(gate, h_);
            const std::optional<ValueId> peephole = vector(peepholes, static_cast<std::int64_t>(gate));
            return activate(0, peephole ? add(sum, mul(c_, *peephole)) : sum);
        };
        const ValueId admitted = opening(in);
        const ValueId kept =
            site_.flag("input_forget") ? build_.emit(Opcode::sub, {build_.scalar(1), admitted}) : opening(forget);
        const ValueId fresh = mul(activate(1, gate_input(cell, h_)), admitted);
        c_ = add(mul(c_, kept), fresh);
        const ValueId shown = opening(out);
        h_ = mul(activate(2, c_, false), shown);
    }

    void step_gru() {
        enum Gate : std::size_t { update, reset, candidate };
        const ValueId kept = activate(0, gate_input(update, h_));
        const ValueId passed = activate(0, gate_input(reset, h_));
        const ValueId past = site_.flag("linear_before_reset") ? mul(from_state(candidate, h_), passed)
                                                               : from_state(candidate, mul(h_, passed));
        const ValueId fresh = activate(1, add(past, from_input(candidate)));
        h_ = add(mul(build_.emit(Opcode::sub, {h_, fresh}), kept), fresh);
    }

    OnnxNode& site_;
    GraphBuilder& build_;
    std::int64_t direction_ = 0;
    std::int64_t batch_ = 0;
    std::int64_t width_ = 0;
    std::vector<GateFunction> functions_;
    ValueId h_ = 0;
    ValueId c_ = 0;
    std::int64_t time_ = 0;
    // By gate.
    std::vector<ValueId> from_input_;
    std::vector<ValueId> matrices_;
    std::vector<std::optional<ValueId>> state_biases_;
};

/// `x` is steps x batch x features.
void check_recurrent_shapes(const OnnxNode& node, const Shape& x, std::int64_t directions, std::int64_t gates) {
    const std::int64_t width = node.shape(state_weights)[2];
    const Shape state = node.flag("layout") ? Shape{x[1], directions, width} : Shape{directions, x[1], width};
    const std::pair<RecurrentInput, Shape> expected[] = {{input_weights, {directions, gates * width, x[2]}},
                                                         {state_weights, {directions, gates * width, width}},
                                                         {biases, {directions, 2 * gates * width}},
                                                         {first_h, state},
                                                         {first_c, state},
                                                         {peepholes, {directions, 3 * width}}};
    for (const auto& [input, shape] : expected) {
        if (!node.has_input(input) || node.shape(input) == shape) continue;
        reject("input {} must have the shape {}, not {}", std::size_t{input}, dlavp::to_string(shape),
               dlavp::to_string(node.shape(input)));
    }
    if (x[0] < 1 || x[0] > most_steps) reject("it is unrolled, so it needs 1 to {} steps, not {}", most_steps, x[0]);
    for (const std::int64_t length : node.has_input(lengths) ? node.known_integers(lengths) : Integers{}) {
        if (length != x[0]) reject("every sequence must have the full length {}, not {}; pad them", x[0], length);
    }
}

/// Joins tensors of one shape along a new axis.
ValueId stacked(GraphBuilder& build, std::vector<ValueId> parts, int axis) {
    Shape shape = build.shape(parts[0]);
    shape.insert(shape.begin() + axis, 1);
    for (ValueId& part : parts) part = build.reshape(part, shape);
    return parts.size() == 1 ? parts[0] : build.emit(Opcode::concat, parts, {.axis = axis});
}

void unroll(OnnxNode& node, std::int64_t gates, const std::string& usual_functions) {
    GraphBuilder& build = node.build;
    if (node.rank(sequence) != 3 || node.rank(state_weights) != 3) reject("its data and weights need 3 axes");
    const bool batch_first = node.flag("layout");
    const ValueId x = batch_first ? build.transpose(node.input(sequence), {1, 0, 2}) : node.input(sequence);
    const int way = node.choice("direction", {"forward", "reverse", "bidirectional"});
    const std::int64_t directions = way == 2 ? 2 : 1;
    check_recurrent_shapes(node, build.shape(x), directions, gates);
    const std::vector<GateFunction> functions = gate_functions(node, usual_functions, directions);
    const std::int64_t functions_each = 1 + std::ranges::count(usual_functions, ' ');
    const std::int64_t steps = build.shape(x)[0];
    std::vector<ValueId> results[3];
    for (std::int64_t direction = 0; direction < directions; ++direction) {
        Recurrence cell(node, x, direction, gates, {functions.begin() + direction * functions_each, functions.end()});
        std::vector<ValueId> states(steps);
        for (std::int64_t step = 0; step < steps; ++step) {
            const std::int64_t time = way == 1 || direction == 1 ? steps - 1 - step : step;
            cell.step(time);
            states[time] = cell.h();
        }
        results[0].push_back(stacked(build, states, 0));
        results[1].push_back(cell.h());
        results[2].push_back(cell.c());
    }
    // Directions are joined beside the features, where the next layer wants them.
    const ValueId all = stacked(build, results[0], 2);
    node.give(build.transpose(all, batch_first ? Integers{1, 0, 2, 3} : Integers{0, 2, 1, 3}));
    for (const std::size_t output : {1, 2}) node.give(stacked(build, results[output], batch_first ? 1 : 0), {}, output);
}

}  // namespace

Translators recurrent_translators() {
    return {
        {"GRU", {[](OnnxNode& node) { unroll(node, 3, "Sigmoid Tanh"); }}},
        {"LSTM", {[](OnnxNode& node) { unroll(node, 4, "Sigmoid Tanh Tanh"); }}},
        {"RNN", {[](OnnxNode& node) { unroll(node, 1, "Tanh"); }}},
    };
}

}  // namespace dlavp::compiler
