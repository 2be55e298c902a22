#include "dlavp/platform/data/picture.h"

#include <stb_image.h>
#include <stb_image_resize.h>
#include <turbojpeg.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cmath>
#include <filesystem>
#include <memory>

#include "dlavp/platform/data/orientation.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// JPEG leaves a decoder some freedom. This one is Pillow's, so a network sees the pixels that
/// its published figures came from. False for other formats, CMYK and damaged files.
bool decode_jpeg(const Bytes& file, Picture& picture) {
    const std::unique_ptr<void, int (*)(tjhandle)> decoder(tjInitDecompress(), tjDestroy);
    int width = 0;
    int height = 0;
    int subsampling = 0;
    int colours = 0;
    if (tjDecompressHeader3(decoder.get(), file.data(), file.size(), &width, &height, &subsampling, &colours) != 0 ||
        width != picture.width || height != picture.height || width == 0) {
        return false;
    }
    Bytes pixels(picture.index(height, 0, 0));
    if (tjDecompress2(decoder.get(), file.data(), file.size(), pixels.data(), width, 0, height,
                      picture.channels == 1 ? TJPF_GRAY : TJPF_RGB, TJFLAG_LIMITSCANS) != 0) {
        return false;
    }
    picture.values.assign(pixels.begin(), pixels.end());
    return true;
}

/// Binary PGM and PPM, which stb does not scale by their largest value, and at 16 bits reads in the wrong byte order.
/// False for other formats.
bool decode_pnm(const std::string& path, const Bytes& file, Picture& picture) {
    if (file.size() < 2 || file[0] != 'P' || (file[1] != '5' && file[1] != '6')) return false;
    auto next = file.begin() + 2;
    const auto number = [&] {
        for (; next != file.end() && std::isdigit(*next) == 0; ++next) {
            if (*next == '#') next = std::find(next, file.end() - 1, '\n');
        }
        double value = 0;
        for (; next != file.end() && std::isdigit(*next) != 0; ++next) value = 10 * value + (*next - '0');
        return value;
    };
    const bool agreed = number() == picture.width && number() == picture.height;
    const double white = number();
    const std::size_t bytes = white > 255 ? 2 : 1;
    const std::size_t count = agreed ? picture.index(picture.height, 0, 0) : 0;
    if (count == 0 || white < 1 || white > 65535 || static_cast<std::size_t>(file.end() - next) <= count * bytes) {
        refuse(path, "the image is damaged or cut short; save it again, or remove it");
    }
    picture.values.resize(count);
    for (float& value : picture.values) {
        value = static_cast<float>((bytes == 1 ? next[1] : next[1] << 8 | next[2]) * 255 / white);
        next += static_cast<std::ptrdiff_t>(bytes);
    }
    return true;
}

}  // namespace

bool is_image_name(const std::string& path) {
    constexpr std::array extensions{".jpg", ".jpeg", ".jpe", ".jfif", ".jif", ".pjpeg", ".png", ".bmp", ".gif", ".pgm",
                                    ".ppm", ".pnm",
                                    // Not decoded, but an error serves better than leaving them out in silence.
                                    ".tif", ".tiff", ".webp", ".heic", ".heif", ".avif", ".jxl", ".jp2"};
    return std::ranges::count(extensions, lower_case(std::filesystem::path(path).extension().string())) != 0;
}

Picture read_picture(const std::string& path) {
    constexpr double most_pixels = 1 << 27;
    const Bytes file = read_file(path, std::uint64_t{1} << 30);
    const auto size = static_cast<int>(file.size());
    Picture picture;
    int stored_channels = 0;
    stbi_info_from_memory(file.data(), size, &picture.width, &picture.height, &stored_channels);
    if (static_cast<double>(picture.width) * picture.height > most_pixels) {
        refuse(path, "{}x{} pixels are more than the limit of {:.0f}", picture.height, picture.width, most_pixels);
    }
    picture.channels = stored_channels < 3 ? 1 : 3;
    if (decode_jpeg(file, picture) || decode_pnm(path, file, picture)) return upright(std::move(picture), file);
    const std::unique_ptr<stbi_uc, void (*)(void*)> pixels(
        stbi_load_from_memory(file.data(), size, &picture.width, &picture.height, &stored_channels, picture.channels),
        stbi_image_free);
    if (!pixels) refuse(path, "cannot decode the image; save it as JPEG or PNG, or remove it");
    picture.values.assign(pixels.get(), pixels.get() + picture.index(picture.height, 0, 0));
    return upright(std::move(picture), file);
}

Picture resized(const Picture& picture, int height, int width) {
    if (height == picture.height && width == picture.width) return picture;
    Picture result{height, width, picture.channels};
    result.values.resize(result.index(height, 0, 0));
    stbir_resize_float_generic(picture.values.data(), picture.width, picture.height, 0, result.values.data(), width,
                               height, 0, picture.channels, STBIR_ALPHA_CHANNEL_NONE, 0, STBIR_EDGE_CLAMP,
                               STBIR_FILTER_TRIANGLE, STBIR_COLORSPACE_LINEAR, nullptr);
    return result;
}

Picture centred(const Picture& picture, int height, int width, float fill) {
    Picture result{height, width, picture.channels};
    result.values.assign(result.index(height, 0, 0), fill);
    // A crop leaves the odd pixel at the end, as ONNX's CenterCropPad does. A border's odd margin rounds to even.
    const auto start = [](int spare) { return spare > 0 ? spare / 2 : static_cast<int>(std::nearbyint(spare / 2.0)); };
    const int top = start(picture.height - height);
    const int left = start(picture.width - width);
    const int first = std::max(0, -left);
    const int columns = std::min(width, picture.width);
    for (int y = std::max(0, -top); y < std::min(height, picture.height - top); ++y) {
        std::copy_n(&picture.values[picture.index(y + top, first + left, 0)], columns * picture.channels,
                    &result.values[result.index(y, first, 0)]);
    }
    return result;
}

}  // namespace dlavp::platform
