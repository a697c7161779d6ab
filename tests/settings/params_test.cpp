#include <algorithm>
#include <limits>
#include <random>

#include <fmt/core.h>

#include "isp/config/chain.h"
#include "isp/config/stages.h"
#include "isp/config/yaml.h"
#include "tests/settings/config_support.h"

namespace ungrain::test {
namespace {

/// Often at or just past a limit, and sometimes of the wrong type.
ParamValue any_value(const ParamSpec& spec, std::mt19937& random)
{
    using Limits = std::numeric_limits<double>;
    const auto number = [&] {
        const double odd[] = {spec.min,        spec.max,           spec.min - 0.01,
                              spec.max + 0.01, Limits::infinity(), Limits::quiet_NaN()};
        return random() % 4 == 0 ? odd[random() % std::size(odd)] : (spec.min + spec.max) / 2;
    };
    const auto amount = [&] {
        Amount result{number(), random() % 4 == 0};
        const double gains[] = {-1, 0, 0.5, 1, 2, 8, 16, Limits::infinity(), Limits::quiet_NaN()};
        for (size_t points = random() % 4 == 0 ? 2 : 0; points > 0; --points)
            result.by_gain.push_back({gains[random() % std::size(gains)], number()});
        return result;
    };
    if (random() % (spec.is_in_pixels() ? 2 : 16) == 0) {
        const auto pixels = [&] {
            return std::array{-1, 0, 1, 2, 7, 64, kMaxSide, kMaxSide + 1}[random() % 8];
        };
        const Size size{pixels(), pixels()};
        return random() % 2 == 0 ? ParamValue(size) : Rectangle{pixels(), pixels(), size};
    }
    if (random() % 8 == 0)
        return random() % 2 == 0;
    switch (random() % 4) {
    case 0: return static_cast<int>(spec.min) - 1 + static_cast<int>(random() % 8);
    case 1: return std::string(spec.choices.empty() || random() % 2 == 0 ? "other" : spec.choices.back());
    case 2: return amount();
    }
    std::vector<Amount> list(random() % 5);
    std::ranges::generate(list, amount);
    return list;
}

TEST(Params, WhateverIsSetIsRefusedWholeOrLoadsBackEqual)
{
    std::mt19937 random(1);
    for (const StageType* type : stage_types()) {
        ChainConfig chain{{{type, "stage", Params(type->table)}}};
        Params& params = chain.stages[0].params;
        int accepted = 0;
        for (int round = 0; round < 1000; ++round) {
            Params::Changes changes;
            for (size_t count = 1 + random() % 2; count > 0; --count) {
                const ParamSpec& spec = type->table[random() % type->table.size()];
                changes.emplace_back(spec.name, any_value(spec, random));
            }
            const Params before = params;
            try {
                params.set(changes);
            } catch (const ConfigError&) {
                ASSERT_TRUE(params == before) << type->name << " in round " << round;
                continue;
            }
            ++accepted;
            ASSERT_TRUE(parse(to_yaml(chain)).chain == chain) << to_yaml(chain);
        }
        EXPECT_GT(accepted, 20) << type->name;
        for (const ParamSpec& spec : type->table)
            EXPECT_NO_THROW(Params(type->table).set(spec.name, spec.initial)) << spec.name;
    }
}

TEST(Params, AListAndItsLengthChangeTogether)
{
    Params params(find_stage_type("wavelet")->table);
    const std::vector<Amount> two{{8}, {4}};
    EXPECT_THROW(params.set("luma", two), ConfigError);
    params.set({{"luma", two}, {"levels", 2}});
    EXPECT_THROW(params.set("levels", 3), ConfigError);
    EXPECT_EQ(params.integer("levels"), 2);
}

TEST(Params, AreSetFromTextWithoutTheDaemonsConfiguration)
{
    const ChainConfig chain =
        config::read_chain(config::parse_yaml("{chain: fast, noise: 3}", "a"), "", {{}, "set"});
    EXPECT_TRUE(config::change_chain(chain, {Settings{"dct.luma=6"}, "set"}) ==
                parse("{chain: fast, noise: 3}", {"dct.luma=6"}).chain);
    EXPECT_THROW(config::change_chain(chain, {Settings{"source.fps=5"}, "set"}), ConfigError);
}

} // namespace
} // namespace ungrain::test
