#include "families.h"
#include "maths.h"
#include "walk.h"

namespace dlavp::operators {
namespace {

float source_coordinate(Coordinates coordinates, float scale, int32_t input_extent, int32_t extent, int32_t position) {
    const auto x = static_cast<float>(position);
    const auto in = static_cast<float>(input_extent);
    const auto out = static_cast<float>(extent);
    const float half_pixel = (x + 0.5F) / scale - 0.5F;
    // ONNX aligns the corners before it rounds the length down.
    const float exact_length = scale * in - out > 1e-3F ? scale * in : out;
    switch (coordinates) {
        case Coordinates::half_pixel_symmetric:
            return in / 2 * (1 - out / (scale * in)) + half_pixel;
        case Coordinates::pytorch_half_pixel:
            return extent > 1 ? half_pixel : 0;
        case Coordinates::align_corners:
            return extent > 1 ? x * (in - 1) / (exact_length - 1) : 0;
        case Coordinates::asymmetric:
            return x / scale;
        case Coordinates::tf_half_pixel_for_nn:
            return (x + 0.5F) / scale;
        default:
            return half_pixel;
    }
}

float nearest_index(Rounding rounding, float coordinate) {
    switch (rounding) {
        case Rounding::round_prefer_ceil:
            return maths::floor(coordinate + 0.5F);
        case Rounding::floor:
            return maths::floor(coordinate);
        case Rounding::ceil:
            return maths::ceil(coordinate);
        default:
            return maths::ceil(coordinate - 0.5F);
    }
}

/// Keys' cubic convolution kernel, for distances up to 2.
float cubic_weight(float a, float distance) {
    if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
    return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

Taps cubic_taps(const Resampling& resampling, int32_t below, float fraction, int32_t input_extent) {
    Taps taps{.count = 4};
    float total = 0;
    for (int32_t i = 0; i < taps.count; ++i) {
        taps.index[i] = below - 1 + i;
        if (resampling.excludes_outside != 0 && (taps.index[i] < 0 || taps.index[i] >= input_extent)) continue;
        taps.weight[i] = cubic_weight(resampling.cubic_coefficient, maths::abs(static_cast<float>(i - 1) - fraction));
        total += taps.weight[i];
    }
    for (int32_t i = 0; resampling.excludes_outside != 0 && i < taps.count; ++i) taps.weight[i] /= total;
    return taps;
}

/// Resizes a strip of columns of the last axis, whose taps are worked out once for all rows.
class Strip {
public:
    static constexpr int32_t most_columns = 32;

    Strip(const Call& call, int32_t first_column)
        : call_(call),
          last_(call.output.shape.rank - 1),
          columns_(maths::min(most_columns, call.output.shape[last_] - first_column)),
          strides_(strides_of(call.inputs[0].shape)),
          out_(call.output.data + first_column) {
        for (int32_t i = 0; i < columns_; ++i) column_taps_[i] = taps_at(last_, first_column + i);
    }

    /// Writes every row, given the taps of the axes before `axis`.
    void write_rows(int32_t axis) {
        if (axis == last_) {
            for (int32_t i = 0; i < columns_; ++i) out_[i] = 0;
            add_rows(0, call_.inputs[0].data, 1);
            if (--rows_left_ > 0) out_ += call_.output.shape[last_];
            return;
        }
        for (int32_t position = 0; position < call_.output.shape[axis]; ++position) {
            row_taps_[axis] = taps_at(axis, position);
            write_rows(axis + 1);
        }
    }

private:
    Taps taps_at(int32_t axis, int32_t position) const {
        return resize_taps(call_.attributes, axis, call_.inputs[0].shape[axis], position);
    }

    void add_rows(int32_t axis, const float* in, float weight) {
        if (axis == last_) return add_row(in, weight);
        const Taps& taps = row_taps_[axis];
        for (int32_t i = 0; i < taps.count; ++i) {
            add_rows(axis + 1, in + taps.index[i] * strides_.of[axis], weight * taps.weight[i]);
        }
    }

    void add_row(const float* in, float weight) {
        if (call_.attributes.resampling.interpolation == Interpolation::nearest) {
            for (int32_t i = 0; i < columns_; ++i) out_[i] = in[column_taps_[i].index[0]];
            return;
        }
        for (int32_t i = 0; i < columns_; ++i) {
            const Taps& taps = column_taps_[i];
            float sum = taps.weight[0] * in[taps.index[0]];
            for (int32_t tap = 1; tap < taps.count; ++tap) sum += taps.weight[tap] * in[taps.index[tap]];
            out_[i] += weight * sum;
        }
    }

    const Call& call_;
    int32_t last_ = 0;
    int32_t columns_ = 0;
    int32_t rows_left_ = call_.output.shape.count(0, last_);
    Strides strides_{};
    float* out_ = nullptr;
    Taps column_taps_[most_columns] = {};
    Taps row_taps_[largest_rank] = {};
};

}  // namespace

Taps resize_taps(const Attributes& attributes, int32_t axis, int32_t input_extent, int32_t position) {
    const Resampling& resampling = attributes.resampling;
    const int32_t extent = attributes.shape[axis];
    const float scale = resampling.scale[axis];
    if (extent == input_extent && scale == 1) return {.count = 1, .index = {position}, .weight = {1}};

    const float coordinate = source_coordinate(resampling.coordinates, scale, input_extent, extent, position);
    const int32_t below = maths::to_integer(maths::floor(coordinate));
    const float fraction = coordinate - static_cast<float>(below);
    Taps taps{.count = 2, .index = {below, below + 1}, .weight = {1 - fraction, fraction}};
    if (resampling.interpolation == Interpolation::nearest) {
        taps = {
            .count = 1, .index = {maths::to_integer(nearest_index(resampling.rounding, coordinate))}, .weight = {1}};
    } else if (resampling.interpolation == Interpolation::cubic) {
        taps = cubic_taps(resampling, below, fraction, input_extent);
    }
    for (int32_t i = 0; i < taps.count; ++i) taps.index[i] = maths::clamp<int32_t>(taps.index[i], 0, input_extent - 1);
    return taps;
}

const char* resampling_shape(const Call& call, Extents& shape) {
    if (shape.count() == 0 || shape.rank == 0) return "a scalar or an empty tensor cannot be resized";
    if (call.attributes.shape.rank != shape.rank) return rank_differs;
    for (int32_t axis = 0; axis < shape.rank; ++axis) {
        if (!(call.attributes.resampling.scale[axis] > 0)) return "the scales must be positive";
    }
    shape = call.attributes.shape;
    return nullptr;
}

void run_resampling(const Call& call) {
    const int32_t columns = call.output.shape[call.output.shape.rank - 1];
    for (int32_t first = 0; first < columns; first += Strip::most_columns) Strip(call, first).write_rows(0);
}

}  // namespace dlavp::operators
