#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace dlavp::platform {

/// Finds the entries of a list that name an image. People write such names with or without the extension, with more or
/// fewer folders, with either slash, in another case, and without the leading zeros that a spreadsheet drops.
class ImageIndex {
public:
    explicit ImageIndex(const std::vector<std::string>& names);

    /// Returns the positions of the names that fit `image`, a path below `folder`, most closely.
    std::vector<std::size_t> find(const std::string& folder, const std::string& image) const;

private:
    std::vector<std::string> names_;
    std::multimap<std::string, std::size_t> by_stem_;
};

}  // namespace dlavp::platform
