#include "families.h"
#include "maths.h"
#include "walk.h"

namespace dlavp::operators {
namespace {

constexpr float truth(bool condition) { return condition ? 1.0F : 0.0F; }

float softplus(float x) { return maths::max(x, 0.0F) + maths::log1p(maths::exp(-maths::abs(x))); }

float inverse_trigonometric(Opcode opcode, float x) {
    if (opcode == Opcode::asin) return maths::atan(x / maths::sqrt((1 - x) * (1 + x)));
    return 2 * maths::atan(maths::sqrt((1 - x) / (1 + x)));
}

float hyperbolic(Opcode opcode, float x) {
    constexpr float ln2 = 0.693147181F;
    constexpr float large = 1e9F;
    const float size = maths::abs(x);
    switch (opcode) {
        case Opcode::sinh:
            return (maths::expm1(x) - maths::expm1(-x)) / 2;
        case Opcode::cosh:
            return (maths::exp(x) + maths::exp(-x)) / 2;
        case Opcode::asinh:
            if (size > large) return maths::copy_sign(maths::log(size) + ln2, x);
            return maths::copy_sign(maths::log1p(size + x * x / (1 + maths::sqrt(1 + x * x))), x);
        case Opcode::acosh:
            if (x > large) return maths::log(x) + ln2;
            return maths::log1p(x - 1 + maths::sqrt(x - 1) * maths::sqrt(x + 1));
        default:
            return maths::copy_sign(maths::log1p(2 * size / (1 - size)) / 2, x);
    }
}

/// Hands `use` the activation as a lambda, so that a loop over it is compiled without the switch. False if the
/// operator is none of these, which are light enough for that to matter.
template <typename Use>
bool with_light_unary(Opcode opcode, const Attributes& attributes, Use use) {
    const float alpha = attributes.alpha;
    const float beta = attributes.beta;
    switch (opcode) {
        case Opcode::identity:
            use([](float x) { return x; });
            break;
        case Opcode::abs:
            use([](float x) { return maths::abs(x); });
            break;
        case Opcode::neg:
            use([](float x) { return -x; });
            break;
        case Opcode::relu:
            use([](float x) { return maths::max(x, 0.0F); });
            break;
        case Opcode::leaky_relu:
            use([=](float x) { return x * (x < 0 ? alpha : 1.0F); });
            break;
        case Opcode::clip:
            use([=](float x) { return maths::clamp(x, alpha, beta); });
            break;
        case Opcode::hard_sigmoid:
            use([=](float x) { return maths::clamp(alpha * x + beta, 0.0F, 1.0F); });
            break;
        case Opcode::hard_swish:
            use([](float x) { return x * maths::clamp(x * (1.0F / 6) + 0.5F, 0.0F, 1.0F); });
            break;
        default:
            return false;
    }
    return true;
}

float heavy_unary(Opcode opcode, float alpha, float beta, float x) {
    switch (opcode) {
        case Opcode::sigmoid:
            return 1 / (1 + maths::exp(-x));
        case Opcode::tanh:
            return maths::tanh(x);
        case Opcode::exp:
            return maths::exp(x);
        case Opcode::log:
            return maths::log(x);
        case Opcode::sqrt:
            return maths::sqrt(x);
        case Opcode::reciprocal:
            return 1 / x;
        case Opcode::erf:
            return maths::erf(x);
        case Opcode::gelu:
            return 0.5F * x * (1 + maths::erf(x * 0.707106781F));
        case Opcode::gelu_tanh:
            return 0.5F * x * (1 + maths::tanh(0.797884561F * (x + 0.044715F * x * x * x)));
        case Opcode::softplus:
            return softplus(x);
        case Opcode::softsign:
            return x / (1 + maths::abs(x));
        case Opcode::mish:
            return x * maths::tanh(softplus(x));
        case Opcode::elu:
            return beta * (x > 0 ? x : alpha * maths::expm1(x));
        case Opcode::celu:
            return x > 0 ? x : alpha * maths::expm1(x / alpha);
        case Opcode::thresholded_relu:
            return x > alpha ? x : 0;
        case Opcode::shrink:
            return x < -alpha ? x + beta : (x > alpha ? x - beta : 0);
        case Opcode::floor:
            return maths::floor(x);
        case Opcode::ceil:
            return maths::ceil(x);
        case Opcode::round:
            return maths::round(x);
        case Opcode::truncate:
            return maths::truncate(x);
        case Opcode::sign:
            return x == 0 || maths::is_nan(x) ? x : maths::copy_sign(1, x);
        case Opcode::sin:
            return maths::sin(x);
        case Opcode::cos:
            return maths::cos(x);
        case Opcode::tan:
            return maths::sin(x) / maths::cos(x);
        case Opcode::asin:
        case Opcode::acos:
            return inverse_trigonometric(opcode, x);
        case Opcode::atan:
            return maths::atan(x);
        case Opcode::logical_not:
            return truth(x == 0);
        case Opcode::is_nan:
            return truth(maths::is_nan(x));
        default:
            return hyperbolic(opcode, x);
    }
}

template <typename Use>
bool with_light_binary(Opcode opcode, Use use) {
    switch (opcode) {
        case Opcode::add:
            use([](float a, float b) { return a + b; });
            break;
        case Opcode::sub:
            use([](float a, float b) { return a - b; });
            break;
        case Opcode::mul:
            use([](float a, float b) { return a * b; });
            break;
        case Opcode::div:
            use([](float a, float b) { return a / b; });
            break;
        case Opcode::max:
            use([](float a, float b) { return maths::max(a, b); });
            break;
        case Opcode::min:
            use([](float a, float b) { return maths::min(a, b); });
            break;
        case Opcode::prelu:
            use([](float a, float b) { return a * (a < 0 ? b : 1.0F); });
            break;
        default:
            return false;
    }
    return true;
}

float heavy_binary(Opcode opcode, float a, float b) {
    switch (opcode) {
        case Opcode::pow:
            return maths::pow(a, b);
        case Opcode::fmod:
            return maths::fmod(a, b);
        case Opcode::mod: {
            const float rest = maths::fmod(a, b);
            return rest != 0 && (rest < 0) != (b < 0) ? rest + b : rest;
        }
        case Opcode::equal:
            return truth(a == b);
        case Opcode::less:
            return truth(a < b);
        case Opcode::less_or_equal:
            return truth(a <= b);
        case Opcode::logical_and:
            return truth(a != 0 && b != 0);
        case Opcode::logical_or:
            return truth(a != 0 || b != 0);
        default:
            return truth((a != 0) != (b != 0));
    }
}

Strides operand_strides(const Call& call, int input) {
    return strides_of(call.inputs[input].shape, call.output.shape.rank);
}

}  // namespace

bool broadcast_into(Extents& shape, const Extents& other) {
    Extents result{.rank = maths::max(shape.rank, other.rank)};
    for (int32_t back = 1; back <= result.rank; ++back) {
        const int32_t a = back <= shape.rank ? shape[shape.rank - back] : 1;
        const int32_t b = back <= other.rank ? other[other.rank - back] : 1;
        if (a != b && a != 1 && b != 1) return false;
        result[result.rank - back] = a == 1 ? b : a;
    }
    shape = result;
    return true;
}

const char* broadcast_shape(const Call& call, Extents& shape) {
    for (uint32_t i = 1; i < call.input_count; ++i) {
        if (!broadcast_into(shape, call.inputs[i].shape)) return "the shapes do not broadcast";
    }
    return nullptr;
}

float apply_unary(Opcode opcode, const Attributes& attributes, float x) {
    if (with_light_unary(opcode, attributes, [&](auto function) { x = function(x); })) return x;
    return heavy_unary(opcode, attributes.alpha, attributes.beta, x);
}

float apply_binary(Opcode opcode, float a, float b) {
    if (with_light_binary(opcode, [&](auto function) { a = function(a, b); })) return a;
    return heavy_binary(opcode, a, b);
}

void run_unary(const Call& call) {
    const auto map = [&](auto function) {
        const float* in = call.inputs[0].data;
        float* out = call.output.data;
        const int32_t count = call.output.shape.count();
        for (int32_t i = 0; i < count; ++i) out[i] = function(in[i]);
    };
    if (with_light_unary(call.opcode, call.attributes, map)) return;
    map([&](float x) { return heavy_unary(call.opcode, call.attributes.alpha, call.attributes.beta, x); });
}

void run_binary(const Call& call) {
    const Walk<2> walk(call.output.shape, {operand_strides(call, 0), operand_strides(call, 1)});
    const int32_t length = walk.run_length();
    const auto map = [&](auto function) {
        walk.runs([&](int32_t position, const int32_t* at) {
            const float* a = call.inputs[0].data + at[0];
            const float* b = call.inputs[1].data + at[1];
            float* out = call.output.data + position;
            // Along a run each operand is either contiguous or a single number.
            if (walk.step(0) == 0) {
                for (int32_t i = 0; i < length; ++i) out[i] = function(a[0], b[i]);
            } else if (walk.step(1) == 0) {
                for (int32_t i = 0; i < length; ++i) out[i] = function(a[i], b[0]);
            } else {
                for (int32_t i = 0; i < length; ++i) out[i] = function(a[i], b[i]);
            }
        });
    };
    if (!with_light_binary(call.opcode, map)) map([&](float a, float b) { return heavy_binary(call.opcode, a, b); });
}

void run_select(const Call& call) {
    const Walk<3> walk(call.output.shape,
                       {operand_strides(call, 0), operand_strides(call, 1), operand_strides(call, 2)});
    walk.elements([&](int32_t position, const int32_t* at) {
        const int chosen = call.inputs[0].data[at[0]] != 0 ? 1 : 2;
        call.output.data[position] = call.inputs[chosen].data[at[chosen]];
    });
}

}  // namespace dlavp::operators
