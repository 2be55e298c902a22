#include "dlavp/platform/data/array_header.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstring>
#include <map>
#include <string_view>

#include "dlavp/firmware/loadable/half.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr std::string_view npy_magic = "\x93NUMPY";
constexpr std::size_t most_axes = 8;

std::uint64_t load_unsigned(const std::uint8_t* bytes, unsigned count, bool big_endian) {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < count; ++i) value = value << 8 | bytes[big_endian ? i : count - 1 - i];
    return value;
}

/// The text after `'key':` in the header's Python dictionary.
std::string_view npy_entry(const std::string& path, std::string_view dictionary, std::string_view key) {
    const std::size_t colon = dictionary.find(':', dictionary.find(key));
    if (colon == std::string_view::npos) refuse(path, "the .npy header has no '{}'; save the array again", key);
    return trim(dictionary.substr(colon + 1));
}

Shape npy_shape(const std::string& path, std::string_view tuple) {
    if (!tuple.starts_with('(')) refuse(path, "the .npy header's shape is damaged; save the array again");
    Shape shape;
    for (const std::string& part : split(tuple.substr(1, tuple.find(')') - 1), ',')) {
        const std::string_view digits = trim(part);
        if (digits.empty()) continue;
        std::int64_t extent = -1;
        std::from_chars(digits.data(), digits.data() + digits.size(), extent);
        if (extent < 0) refuse(path, "the .npy header's shape is damaged; save the array again");
        shape.push_back(extent);
    }
    return shape;
}

ArrayHeader parse_npy(const std::string& path, std::span<const std::uint8_t> file) {
    const unsigned length_bytes = file.size() > 6 && file[6] == 1 ? 2 : 4;
    const std::size_t start = 8 + length_bytes;
    const std::size_t length = file.size() < start ? 0 : load_unsigned(&file[8], length_bytes, false);
    if (file.size() < start + length) refuse(path, "the file ends inside its header; copy it again");
    const std::string_view dictionary(reinterpret_cast<const char*>(file.data()) + start, length);

    const std::string_view entry = npy_entry(path, dictionary, "descr");
    const std::string_view type = entry.substr(0, entry.find(','));  // It keeps its quotes, as in '<f4'.
    const std::vector<std::string_view> numeric{"f2", "f4", "f8", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "b1"};
    // NumPy stores a long double as this machine has it.
    const bool extended = type == "'<f16'" && sizeof(long double) == 16;
    if (!extended && (type.size() != 5 || std::ranges::find(numeric, type.substr(2, 2)) == numeric.end())) {
        refuse(path, "elements of type {} are not plain numbers; convert with astype('float32')", type.substr(0, 20));
    }
    return {.shape = npy_shape(path, npy_entry(path, dictionary, "shape")),
            .kind = type[2],
            .element_bytes = extended ? 16 : static_cast<unsigned>(type[3] - '0'),
            .big_endian = type[1] == '>',
            .column_major = npy_entry(path, dictionary, "fortran_order").starts_with("True"),
            .data_offset = start + length};
}

ArrayHeader parse_idx(const std::string& path, std::span<const std::uint8_t> file) {
    const std::map<std::uint8_t, std::pair<char, unsigned>> types{{0x08, {'u', 1}}, {0x09, {'i', 1}}, {0x0b, {'i', 2}},
                                                                  {0x0c, {'i', 4}}, {0x0d, {'f', 4}}, {0x0e, {'f', 8}}};
    if (file.size() < 4 || file[0] != 0 || file[1] != 0 || !types.contains(file[2])) {
        refuse(path, "this is no .npy, .npz or IDX file, and its name is not an image's");
    }
    const auto [kind, bytes] = types.at(file[2]);
    ArrayHeader header{.kind = kind, .element_bytes = bytes, .big_endian = true, .idx = true};
    header.data_offset = 4 + std::size_t{4} * file[3];
    if (file.size() < header.data_offset) refuse(path, "the file ends inside its header; copy it again");
    for (std::size_t at = 4; at < header.data_offset; at += 4) {
        header.shape.push_back(static_cast<std::int64_t>(load_unsigned(&file[at], 4, true)));
    }
    return header;
}

}  // namespace

ArrayHeader parse_array_header(const std::string& path, std::span<const std::uint8_t> file) {
    const bool npy = std::string_view(reinterpret_cast<const char*>(file.data()), file.size()).starts_with(npy_magic);
    return npy ? parse_npy(path, file) : parse_idx(path, file);
}

void check_array_size(const std::string& path, const ArrayHeader& header, std::size_t bytes) {
    if (header.shape.empty() || header.shape.size() > most_axes) {
        refuse(path, "the array has {} axes; it needs 1 to {}, the first for the samples", header.shape.size(),
               most_axes);
    }
    double needed = header.element_bytes;  // A double cannot overflow here.
    for (const std::int64_t extent : header.shape) needed *= static_cast<double>(std::max<std::int64_t>(0, extent));
    if (needed == 0) refuse(path, "the array is empty: its shape is {}", to_string(header.shape));
    const std::size_t present = bytes - header.data_offset;
    if (needed != static_cast<double>(present)) {
        refuse(path, "the shape {} needs {:.0f} bytes of data, but the file has {}; copy or save it again",
               to_string(header.shape), needed, present);
    }
}

double array_element(const ArrayHeader& header, std::span<const std::uint8_t> file, std::size_t position) {
    const unsigned bytes = header.element_bytes;
    const std::uint8_t* element = &file[header.data_offset + position * bytes];
    if (bytes > sizeof(double)) {
        long double value = 0;
        std::memcpy(&value, element, sizeof value);
        return static_cast<double>(value);
    }
    const std::uint64_t bits = load_unsigned(element, bytes, header.big_endian);
    if (header.kind == 'i') {
        const unsigned unused = 64 - 8 * bytes;
        return static_cast<double>(static_cast<std::int64_t>(bits << unused) >> unused);
    }
    if (header.kind != 'f') return static_cast<double>(bits);
    if (bytes == 2) return loadable::from_half(static_cast<std::uint16_t>(bits));
    return bytes == 4 ? std::bit_cast<float>(static_cast<std::uint32_t>(bits)) : std::bit_cast<double>(bits);
}

std::string npy_header(const Shape& shape) {
    std::string extents;
    for (const std::int64_t extent : shape) extents += fmt::format("{}, ", extent);
    std::string dictionary = fmt::format("{{'descr': '<f4', 'fortran_order': False, 'shape': ({}), }}", extents);
    constexpr std::size_t preamble = 10;
    constexpr std::size_t alignment = 64;
    dictionary.append(alignment - 1 - (preamble + dictionary.size()) % alignment, ' ') += '\n';
    const auto length = static_cast<unsigned>(dictionary.size());
    return std::string(npy_magic) + std::string{1, 0, static_cast<char>(length), static_cast<char>(length >> 8)} +
           dictionary;
}

}  // namespace dlavp::platform
