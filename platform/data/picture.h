#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace dlavp::platform {

/// Pixels with their channels interleaved: grey, or red, green and blue.
struct Picture {
    int height = 0;
    int width = 0;
    int channels = 0;
    std::vector<float> values{};

    std::size_t index(int y, int x, int channel) const {
        return (static_cast<std::size_t>(y) * width + x) * channels + channel;
    }
};

bool is_image_name(const std::string& path);

/// Decodes a JPEG, PNG, BMP, GIF or PNM file to values from 0 to 255. Alpha is dropped, and the EXIF
/// orientation is applied.
Picture read_picture(const std::string& path);

/// Bilinear, averaging over the source when it shrinks, as Pillow does.
Picture resized(const Picture& picture, int height, int width);

/// The centre of the picture, or the picture in the centre of a border of `fill`.
Picture centred(const Picture& picture, int height, int width, float fill);

}  // namespace dlavp::platform
