#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/scenario/settings/place.h"

namespace dlavp::platform {

/// This YAML value remembers where it was written.
struct Node {
    enum class Kind { null, scalar, list, map };

    Kind kind = Kind::null;
    Place place{};
    std::string text{};
    std::vector<Node> items{};
    std::string key{};  ///< Only an item of a map has one.
    Place key_place{};

    /// Gives one line in YAML's flow style without quotes.
    std::string to_string() const;
};

/// Expands aliases and merge keys. Throws InputError for bad syntax, duplicate keys, and absurd size or depth.
Node parse_document(SourceText source);

}  // namespace dlavp::platform
