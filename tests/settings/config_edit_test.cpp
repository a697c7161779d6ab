#include <algorithm>
#include <filesystem>
#include <random>

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/file.h"
#include "settings/config.h"
#include "settings/edit.h"
#include "tests/support/scratch.h"

namespace ungrain::test {
namespace {

namespace fs = std::filesystem;

std::string edited(const std::string& text, const std::vector<std::string>& settings)
{
    return with_stages(text, "c.yaml", parse_config(text, "c.yaml", settings).chain.stages);
}

const std::vector<std::string> kLayouts{
    "",
    "# c1\n",
    "{}",
    "source: pattern # c1\nchain: fast # c2\n# c3\nsinks: []",
    "---\n  source:\n    type: pattern # c1\n...\n",
    R"({"sinks": [], "chain": [{"edge": {"gain": 1}}, "dct"]})",
    "chain: [edge, dct: {luma: 2}, temporal: ] # c1\nsinks: [{type: file, path: 'it''s # a, b]'}]\n",
    "chain: [ # c1\n  edge: {gain: 1}, # c2\n  dct\n]\n",
    "chain:\n- edge # c1\n- dct: ~\n- {temporal: {}}\nsinks:\n- drm\n",
    ("\xef\xbb\xbf# c1 \xc3\xa9\r\nchain:   # c2\r\n  # c3\r\n"
     "  - edge:   # c4\r\n      gain:\r\n        by_gain:\r\n          1: 0.5 # c5\r\n"
     "      limit: \"3\"\r\n\r\n"
     "  - wavelet:\r\n      levels: 2\r\n      luma:\r\n      - 4 # c6\r\n      - 2\r\n"
     "  - dct: {\r\n      luma: 1 sigma, # c7\r\n    }\r\n# c8\r\n"),
};

TEST(ConfigEdit, ChangesNothingButTheValue)
{
    const std::string head = "# Mine.\nsource: {type: pattern}\nchain:\n  # First.\n";
    const std::string tail = "\nsinks: []  # None.\n";
    const std::array<std::array<std::string, 3>, 12> cases{{
        {"  - dct: {luma: 3, effort: 1}  # Why.", "dct.luma=4", "  - dct: {luma: 4, effort: 1}  # Why."},
        {"  - dct: {effort: 1}", "dct.luma=2sigma", "  - dct: {effort: 1, luma: 2 sigma}"},
        {"  - dct:\n      luma:   3 # Why.", "dct.luma=4", "  - dct:\n      luma:   4 # Why."},
        {"  - dct:\n     luma: 3\n  - edge", "dct.effort=3",
         "  - dct:\n     luma: 3\n     effort: 3\n  - edge"},
        {"  - dct: # Why.", "dct.luma=4", "  - dct: {luma: 4} # Why."},
        {"  - dct", "dct.enabled=false", "  - dct: {enabled: false}"},
        {"  - dct: {luma: 3}  # Why.", "dct.enabled=no", "  - dct: {luma: 3, enabled: false}  # Why."},
        {"  - dct:\n     luma: 3 # Why.", "dct.enabled=false",
         "  - dct:\n     luma: 3 # Why.\n     enabled: false"},
        {"  - dct:\n     enabled: no # Why.", "dct.enabled=true", "  - dct:\n     enabled: true # Why."},
        {"  - dct: &a {luma: 3}\n  - bilateral: *a", "dct.enabled=false",
         "  - dct: &a {luma: 3, enabled: false}\n  - bilateral: {luma: 3}"},
        {"  - dct", "dct.luma=4", "  - dct: {luma: 4}"},
        {"  - dct: &a {luma: 3}\n  - bilateral: *a", "dct.luma=4",
         "  - dct: &a {luma: 4}\n  - bilateral: {luma: 3}"},
    }};
    for (const auto& [before, setting, after] : cases)
        EXPECT_EQ(edited(fmt::format("{}{}{}", head, before, tail), {setting}),
                  fmt::format("{}{}{}", head, after, tail));
}

TEST(ConfigEdit, ATextWithoutKeysIsTheDefaultsAndGainsAChain)
{
    const std::pair<std::string, std::string> cases[] = {
        {"", ""},
        {"\xef\xbb\xbf", ""},
        {"\n  \n\t\n", ""},
        {"# chain: fast\n\n  # sinks:\n#   - type: drm\n", ""},
        {"---\n# Mine.\n", ""},
        {"%YAML 1.2\n--- # Mine.\n", "...\n# End.\n"},
        {"---\n# Mine.\n", "---\n"},
    };
    for (const auto& [head, tail] : cases) {
        EXPECT_TRUE(parse_config(head + tail, "c.yaml") == load_config("default")) << head;
        EXPECT_EQ(edited(head + tail, {"chain=[edge: {gain: 1}]"}),
                  head + "chain:\n  - edge: {gain: 1}\n" + tail);
    }
}

TEST(ConfigEdit, CommentsMoveWithTheirStages)
{
    EXPECT_EQ(edited("chain:\n  # Sharp.\n  - edge:\n      gain: 1 # One.\n  # Clean.\n  - dct:\n# End.\n",
                     {"chain=[dct, temporal, edge: {gain: 1}]"}),
              "chain:\n  # Clean.\n  - dct:\n  - temporal: {}\n  # Sharp.\n  - edge:\n      gain: 1 # "
              "One.\n# End.\n");
}

TEST(ConfigEdit, AStageThatGoesKeepsItsCommentsWithTheirValues)
{
    EXPECT_EQ(edited("chain:\n  - edge\n  # Clean.\n  - dct:\n      luma: 3 # Why.\n  - temporal\n",
                     {"chain=[edge]"}),
              "chain:\n  - edge\n  # Clean.\n  # - dct:\n  #     luma: 3 # Why.\n");
}

void edit_at_random(std::vector<StageConfig>& stages, std::mt19937& random)
{
    if (const size_t kind = random() % 6; kind == 0 || stages.empty()) {
        const StageType* type = stage_types()[random() % stage_types().size()];
        stages.push_back({type, fmt::format("s{}", random()), Params(type->table)});
    } else if (kind == 1) {
        stages.erase(stages.begin() + static_cast<int>(random() % stages.size()));
    } else if (kind == 2) {
        std::ranges::shuffle(stages, random);
    } else {
        Params& params = stages[random() % stages.size()].params;
        const ParamSpec& spec = params.table()[random() % params.table().size()];
        if (spec.type == ParamType::Choice)
            params.set(spec.name, std::string(spec.choices.back()));
        else if (spec.is_in_pixels())
            params.set(spec.name,
                       spec.type == ParamType::Size ? ParamValue(Size{8, 6}) : Rectangle{2, 4, {8, 6}});
        else if (spec.type == ParamType::Flag)
            params.set(spec.name, !params.flag(spec.name));
        else if (spec.type != ParamType::Integer)
            params.set(spec.name, Amount{random() % 2 == 0 ? spec.min : spec.max});
    }
}

TEST(ConfigEdit, AnyEditOfAnyLayoutLoadsAsWantedAndKeepsEveryComment)
{
    std::mt19937 random(1);
    for (const std::string& layout : kLayouts) {
        for (int round = 0; round < 40; ++round) {
            Config wanted = parse_config(layout, "c.yaml");
            std::string text = layout;
            for (int i = 0; i < 3; ++i) {
                edit_at_random(wanted.chain.stages, random);
                ASSERT_NO_THROW(text = with_stages(text, "c.yaml", wanted.chain.stages))
                    << text << "\nto\n"
                    << to_yaml(wanted.chain);
            }
            ASSERT_TRUE(parse_config(text, "c.yaml") == wanted) << text;
            for (size_t at = 0; (at = layout.find("# c", at)) != std::string::npos; ++at)
                ASSERT_THAT(text, testing::HasSubstr(layout.substr(at, 4)));
            ASSERT_EQ(text.find('\r') == std::string::npos, layout.find('\r') == std::string::npos);
        }
    }
}

TEST(ConfigEdit, DisablesAndEnablesAStageInEveryLayout)
{
    for (const std::string& layout : kLayouts) {
        const Config start = parse_config(layout, "c.yaml");
        for (const StageConfig& stage : start.chain.stages) {
            const std::string off = edited(layout, {stage.id + ".enabled=false"});
            EXPECT_THAT(off, testing::HasSubstr("enabled: false"));
            EXPECT_EQ(std::ranges::count(off, '#'), std::ranges::count(layout, '#')) << off;
            EXPECT_TRUE(parse_config(edited(off, {stage.id + ".enabled=true"}), "c.yaml") == start) << off;
        }
    }
}

TEST(ConfigEdit, RefusesWhatItWouldSpoil)
{
    EXPECT_THROW(edited("chain:\n  - dct: {luma: &n 8}\nsource: {fps: *n}\n", {"dct.luma=4"}), Error);
}

TEST(Saving, KeepsLinksAndModesAndLeavesNoLitter)
{
    const Scratch scratch;
    fs::permissions(scratch.write("real", "old"), fs::perms(0640));
    fs::create_symlink("real", scratch / "link");
    save_atomically(scratch / "link", "new");
    EXPECT_TRUE(fs::is_symlink(scratch / "link"));
    EXPECT_EQ(scratch.read("real"), "new");
    EXPECT_EQ(fs::status(scratch / "real").permissions(), fs::perms(0640));
    EXPECT_THROW(save_atomically(scratch / "absent/file", "new"), Error);
    EXPECT_THROW(save_atomically(scratch / "", "new"), Error);
    EXPECT_EQ(std::distance(fs::directory_iterator(scratch / ""), {}), 2);
}

} // namespace
} // namespace ungrain::test
