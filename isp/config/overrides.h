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
    struct Setting {
        std::vector<std::string> path;
        Node value;

        /// Sets what the path names within `node`, without the path's first `skipped` parts.
        void apply(Node& node, size_t skipped = 0) const;
    };

    /// Messages put `verb` before a setting. One that starts with none of `top_keys` names a stage.
    Overrides(std::span<const std::string> settings, std::string_view verb,
              Names top_keys = {"noise", "chain"});

    const Names& top_keys() const { return top_keys_; }
    /// Those that set the key or something below it.
    std::vector<Setting> of(std::string_view top_key) const;
    bool sets(std::string_view top_key) const { return !of(top_key).empty(); }
    /// Takes an expanded chain.
    void apply_to_stages(Node& chain) const;

private:
    Node& find_stage(Node& chain, const Setting& setting) const;

    Names top_keys_;
    std::vector<Setting> settings_;
};

} // namespace ungrain::config
