#pragma once

#include <cstddef>
#include <memory>
#include <string>

namespace dlavp::platform {

/// This is a scenario file, or one --set argument.
struct SourceText {
    std::string name{};
    std::string text{};
    bool is_file = true;
};

/// This says where something was written, so that an error can point at it.
struct Place {
    std::shared_ptr<const SourceText> source{};
    std::size_t line = 0;  ///< It counts from 0, as does the column.
    std::size_t column = 0;

    /// Returns "file:14:3".
    std::string name() const;
    /// Throws InputError with the message, the line as written, and the advice under the spot.
    [[noreturn]] void refuse(const std::string& message, const std::string& advice, const std::string& key = "") const;
};

}  // namespace dlavp::platform
