#pragma once

#include <map>
#include <string>
#include <vector>

#include "dlavp/platform/scenario/settings/setting.h"

namespace dlavp::platform {

/// This holds a scenario as a flat set of dotted keys. `extends`, --set and a sweep's points all work by laying keys
/// over it. The entries of a list of maps are numbered from 0, as in "workloads.1.model".
class Settings {
public:
    /// Reads a file and those that it extends.
    static Settings load(const std::string& path);

    /// Reads YAML from memory. Messages call it `name`, and its paths are relative to that.
    static Settings parse(const std::string& text, const std::string& name = "scenario");

    /// Takes "KEY=VALUE", where the value is YAML.
    void set(const std::string& assignment);
    /// Takes `text` as it is, as the value that the command line's `option` gave.
    void set_text(const std::string& key, const std::string& text, const std::string& option);
    /// Maps merge with what is there; anything else replaces it, and null removes it.
    void set(Setting setting);

    /// They are in the order in which they were written.
    std::vector<Setting> all() const;
    const Setting* find(const std::string& key) const;
    /// Returns the first file's path, for messages about the scenario as a whole.
    const std::string& origin() const { return origin_; }

private:
    void merge(const std::string& text, const std::string& path, int depth);
    void remove(const std::string& key);

    std::string origin_ = "dlavp";
    std::map<std::string, Setting> settings_;
    std::size_t written_ = 0;
    std::size_t layer_start_ = 0;  ///< Settings from here on come from the file that is being read.
    bool reading_file_ = false;
};

}  // namespace dlavp::platform
