#include "dlavp/platform/data/orientation.h"

#include <libexif/exif-data.h>

#include <algorithm>
#include <memory>
#include <string>
#include <string_view>

namespace dlavp::platform {
namespace {

/// Returns a PNG file's eXIf chunk, behind the signature that it has in JPEG, or nothing.
std::string png_exif(std::string_view file) {
    constexpr std::size_t signature_bytes = 8;
    constexpr std::size_t frame_bytes = 12;  // A chunk has a length and a type before its data, and a CRC after them.
    for (std::size_t at = signature_bytes; at + frame_bytes <= file.size();) {
        const std::size_t length =
            exif_get_long(reinterpret_cast<const unsigned char*>(&file[at]), EXIF_BYTE_ORDER_MOTOROLA);
        if (file.substr(at + 4, 4) == "eXIf") return std::string("Exif\0\0", 6).append(file.substr(at + 8, length));
        at += length + frame_bytes;
    }
    return {};
}

unsigned exif_orientation(std::string_view data) {
    const std::unique_ptr<ExifData, void (*)(ExifData*)> exif(
        exif_data_new_from_data(reinterpret_cast<const unsigned char*>(data.data()),
                                static_cast<unsigned>(data.size())),
        exif_data_unref);
    const ExifEntry* entry = exif ? exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
    if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return 1;
    return exif_get_short(entry->data, exif_data_get_byte_order(exif.get()));
}

}  // namespace

Picture upright(Picture stored, std::span<const std::uint8_t> file) {
    const std::string_view bytes(reinterpret_cast<const char*>(file.data()), file.size());
    const unsigned orientation =
        bytes.starts_with("\x89PNG") ? exif_orientation(png_exif(bytes)) : exif_orientation(bytes);
    if (orientation < 2 || orientation > 8) return stored;
    const bool transposed = orientation >= 5;
    const bool columns_reversed = orientation == 2 || orientation == 3 || orientation == 7 || orientation == 8;
    const bool rows_reversed = orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;

    Picture shown{transposed ? stored.width : stored.height, transposed ? stored.height : stored.width,
                  stored.channels};
    shown.values.resize(stored.values.size());
    for (int y = 0; y < stored.height; ++y) {
        for (int x = 0; x < stored.width; ++x) {
            const int row = rows_reversed ? stored.height - 1 - y : y;
            const int column = columns_reversed ? stored.width - 1 - x : x;
            std::copy_n(&stored.values[stored.index(y, x, 0)], stored.channels,
                        &shown.values[transposed ? shown.index(column, row, 0) : shown.index(row, column, 0)]);
        }
    }
    return shown;
}

}  // namespace dlavp::platform
