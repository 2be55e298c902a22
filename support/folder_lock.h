#pragma once

#include <string>

namespace dlavp {

/// Waits until no other process holds the folder, which it makes if need be, and holds it for its own lifetime.
class FolderLock {
public:
    explicit FolderLock(const std::string& folder);
    ~FolderLock();
    FolderLock(const FolderLock&) = delete;
    FolderLock& operator=(const FolderLock&) = delete;

private:
    int descriptor_;
};

}  // namespace dlavp
