#pragma once

#include <span>
#include <string>
#include <vector>

#include "isp/config/values.h"

namespace ungrain::config {

/// Settings such as "dct.luma=6". They change a configuration's nodes before those are read, and so are
/// checked as the file is.
class Overrides {
public:
    /// Messages put `verb` before a setting. One that starts with none of `top_keys` names a stage.
    Overrides(std::span<const std::string> settings, std::string_view verb, Names top_keys);

    bool sets(std::string_view top_key) const;
    void apply_to_keys(Node& root) const;
    /// Takes an expanded chain.
    void apply_to_stages(Node& chain) const;

private:
    struct Setting {
        std::vector<std::string> path;
        Node value;

        /// Sets what the path names from its second part on, within `node`.
        void apply_below(Node& node) const;
    };

    bool is_top(const Setting& setting) const;
    Node& find_stage(Node& chain, const Setting& setting) const;

    Names top_keys_;
    std::vector<Setting> settings_;
};

} // namespace ungrain::config
