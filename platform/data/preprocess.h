#pragma once

#include <optional>
#include <string>
#include <vector>

#include "dlavp/platform/data/picture.h"
#include "dlavp/support/tensor.h"

namespace dlavp::platform {

enum class Colour { as_model, rgb, bgr, grey };

/// What is done to a sample before the model sees it, in the order of the members.
struct Preprocess {
    std::vector<int> resize{};     ///< Give the shorter side, or height and width.
    std::vector<int> crop{};       ///< Give one side or both. The centre is kept.
    std::vector<int> letterbox{};  ///< The whole picture is fitted into this, with a border.
    float fill = 114;              ///< That border has this value.
    Colour colour = Colour::as_model;
    float scale = 1;
    std::vector<float> mean{0};  ///< Give one value, or one for each of the model's channels.
    std::vector<float> deviation{1};

    bool needs_picture() const;
};

/// An array's sample as a picture, if its shape is that of one: HW, HWC or CHW.
std::optional<Picture> as_picture(const Tensor& sample);

/// Gives a picture the channels and the order of axes that a model's input of `model_shape` takes.
Tensor prepare(const std::string& place, Picture picture, const Preprocess& steps, const Shape& model_shape);

/// Applies scale, mean and deviation to a sample that is no picture.
Tensor prepare(Tensor sample, const Preprocess& steps);

}  // namespace dlavp::platform
