#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "dlavp/platform/settings/document.h"

namespace dlavp::platform {

/// One dotted key and its value. Each reader throws InputError, pointing at the value, if it is of another kind.
struct Setting {
    std::string key{};
    Node value{};
    std::vector<Place> key_places{};  ///< of each part of the key
    std::size_t order = 0;            ///< in which the settings were written

    [[noreturn]] void refuse(const std::string& advice) const;

    std::string text() const;
    bool flag() const;
    /// Also as a fraction, such as 1/255.
    double number() const;
    std::int64_t integer(std::int64_t least, std::int64_t most) const;
    /// Relative to the file that the setting is in.
    std::string path() const;
    std::uint64_t bytes(std::uint64_t least, std::uint64_t most) const;
    double hertz(double least, double most) const;
    double seconds() const;
    double bytes_per_second() const;

    /// The position of the value among `names`.
    std::size_t choice(const std::vector<std::string>& names) const;
    /// A list's items, or a lone value as a list of one.
    std::vector<Setting> items() const;
};

}  // namespace dlavp::platform
