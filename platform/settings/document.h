#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/settings/place.h"

namespace dlavp::platform {

/// A YAML value that remembers where it was written.
struct Node {
    enum class Kind { null, scalar, list, map };

    Kind kind = Kind::null;
    Place place{};
    std::string text{};
    std::vector<Node> items{};
    std::string key{};  ///< for an item of a map
    Place key_place{};

    /// On one line, as YAML's flow style without quotes.
    std::string to_string() const;
};

/// Expands aliases and merge keys. Throws InputError for bad syntax, duplicate keys, and absurd size or depth.
Node parse_document(SourceText source);

}  // namespace dlavp::platform
