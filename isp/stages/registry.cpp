#include <vector>

#include "isp/stage.h"

namespace ungrain {

const StageType& defects_stage();
const StageType& tone_stage();
const StageType& temporal_stage();
const StageType& dct_stage();
const StageType& wavelet_stage();
const StageType& bilateral_stage();
const StageType& nlmeans_stage();
const StageType& edge_stage();
const StageType& color_map_stage();
const StageType& geometry_stage();

namespace {

std::vector<const StageType*>& registry()
{
    static std::vector<const StageType*> types{
        &temporal_stage(), &dct_stage(),       &wavelet_stage(), &bilateral_stage(), &nlmeans_stage(),
        &edge_stage(),     &color_map_stage(), &defects_stage(), &tone_stage(),      &geometry_stage(),
    };
    return types;
}

} // namespace

std::span<const StageType* const> stage_types()
{
    return registry();
}

void add_stage_type(const StageType& type)
{
    registry().push_back(&type);
}

const StageType* find_stage_type(std::string_view name)
{
    for (const StageType* type : stage_types())
        if (type->name == name)
            return type;
    return nullptr;
}

} // namespace ungrain
