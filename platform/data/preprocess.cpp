#include "dlavp/platform/data/preprocess.h"

#include <algorithm>
#include <cmath>

#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

bool is_channel_count(std::int64_t extent) { return extent == 1 || extent == 3; }

/// Whether the last three axes are HWC rather than CHW.
bool has_channels_last(const Shape& shape) {
    return shape.size() >= 3 && is_channel_count(shape.back()) && !is_channel_count(shape.end()[-3]);
}

Picture reshaped(const std::string& place, Picture picture, const Preprocess& steps) {
    if (steps.resize.size() == 2) picture = resized(picture, steps.resize[0], steps.resize[1]);
    if (steps.resize.size() == 1) {
        const std::int64_t shorter = std::min(picture.height, picture.width);
        const std::int64_t height = std::int64_t{picture.height} * steps.resize[0] / shorter;
        const std::int64_t width = std::int64_t{picture.width} * steps.resize[0] / shorter;
        if (height * width > 1 << 28) refuse(place, "'resize' would give {}x{} pixels, too many", height, width);
        picture = resized(picture, static_cast<int>(height), static_cast<int>(width));
    }
    if (!steps.crop.empty()) {
        if (picture.height < steps.crop.front() || picture.width < steps.crop.back()) {
            refuse(place, "the picture has {}x{} pixels, fewer than the crop of {}x{}; add 'resize' to 'preprocess'",
                   picture.height, picture.width, steps.crop.front(), steps.crop.back());
        }
        picture = centred(picture, steps.crop.front(), steps.crop.back(), 0);
    }
    if (!steps.letterbox.empty()) {
        const int height = steps.letterbox.front();
        const int width = steps.letterbox.back();
        const double ratio = std::min(1.0 * height / picture.height, 1.0 * width / picture.width);
        const auto fitted = [&](int extent) { return std::max(1, static_cast<int>(std::lround(extent * ratio))); };
        picture = centred(resized(picture, fitted(picture.height), fitted(picture.width)), height, width, steps.fill);
    }
    return picture;
}

float channel_value(const Picture& picture, int y, int x, int channel, Colour colour) {
    const float* pixel = &picture.values[picture.index(y, x, 0)];
    if (picture.channels == 1) return pixel[0];
    // ITU-R BT.601 luma, written so that a grey pixel keeps its value exactly.
    if (colour == Colour::grey) return pixel[1] + 0.299F * (pixel[0] - pixel[1]) + 0.114F * (pixel[2] - pixel[1]);
    return pixel[colour == Colour::bgr ? 2 - channel : channel];
}

float normalised(float value, const Preprocess& steps, std::size_t channel) {
    return (value * steps.scale - steps.mean[channel % steps.mean.size()]) /
           steps.deviation[channel % steps.deviation.size()];
}

}  // namespace

bool Preprocess::needs_picture() const {
    return !resize.empty() || !crop.empty() || !letterbox.empty() || colour != Colour::as_model || mean.size() > 1 ||
           deviation.size() > 1;
}

std::optional<Picture> as_picture(const Tensor& sample) {
    Shape shape = sample.shape;
    if (shape.size() == 2) shape.insert(shape.begin(), 1);
    while (shape.size() > 3 && shape.front() == 1) shape.erase(shape.begin());
    if (shape.size() != 3) return std::nullopt;
    const std::vector<int> extents(shape.begin(), shape.end());
    if (has_channels_last(shape)) {
        return Picture{extents[0], extents[1], extents[2], sample.values};
    }
    if (!is_channel_count(shape[0])) return std::nullopt;
    Picture picture{extents[1], extents[2], extents[0], sample.values};
    const std::size_t plane = sample.values.size() / picture.channels;
    for (std::size_t i = 0; i < sample.values.size(); ++i) {
        picture.values[i % plane * picture.channels + i / plane] = sample.values[i];
    }
    return picture;
}

Tensor prepare(const std::string& place, Picture picture, const Preprocess& steps, const Shape& model_shape) {
    picture = reshaped(place, std::move(picture), steps);
    const bool channels_last = has_channels_last(model_shape);
    Colour colour = steps.colour;
    if (colour == Colour::as_model) {
        const std::int64_t wanted =
            model_shape.size() < 3 ? picture.channels : model_shape.end()[channels_last ? -1 : -3];
        colour = wanted == 1 ? Colour::grey : Colour::rgb;
    }
    const int channels = colour == Colour::grey ? 1 : 3;
    for (const std::size_t given : {steps.mean.size(), steps.deviation.size()}) {
        if (given != 1 && given != static_cast<std::size_t>(channels)) {
            refuse(place, "'preprocess' has {} values for 'mean' or 'std', but the model takes {} channel(s)", given,
                   channels);
        }
    }
    Tensor result{channels_last ? Shape{picture.height, picture.width, channels}
                                : Shape{channels, picture.height, picture.width}};
    result.values.resize(static_cast<std::size_t>(element_count(result.shape)));
    const std::size_t plane = result.values.size() / channels;
    for (int channel = 0; channel < channels; ++channel) {
        for (int y = 0; y < picture.height; ++y) {
            for (int x = 0; x < picture.width; ++x) {
                const std::size_t pixel = static_cast<std::size_t>(y) * picture.width + x;
                result.values[channels_last ? pixel * channels + channel : channel * plane + pixel] =
                    normalised(channel_value(picture, y, x, channel, colour), steps, channel);
            }
        }
    }
    return result;
}

Tensor prepare(Tensor sample, const Preprocess& steps) {
    for (float& value : sample.values) value = normalised(value, steps, 0);
    return sample;
}

}  // namespace dlavp::platform
