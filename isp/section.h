#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <vector>

#include "isp/chain_config.h"
#include "isp/frame_copier.h"
#include "isp/noise/model.h"
#include "isp/scratch_frame.h"

namespace ungrain {

/// Part of a Chain: stages that work on one frame together, and the frames that wait for them. Only the first
/// stage may delay, and only the last may move pixels. Most chains are one section.
class Section {
public:
    /// What the sections of a chain have in common.
    struct Shared {
        Queue* queue;
        bool timing = false;
        Meter noise_meter, copy_meter;
        std::optional<FrameCopier> copier;

        void copy(const Frame& in, const Frame& out, Planes planes = {true, true});
    };

    struct Step {
        StageConfig config;
        std::unique_ptr<Stage> stage;
        Meter meter;
        Planes planes; ///< What it writes in the current frame.
    };

    /// `before` is the section that feeds this one, if there is one.
    Section(Shared& shared, const NoiseConfig& noise, Size size, const Section* before);

    /// Whether the stage can be added, or needs a section of its own.
    bool takes(const StageConfig& config) const;
    void add(const StageConfig& config);
    /// Call this after the last add().
    void allocate();
    void warm_up();

    /// `fresh` means that the frame is unrelated to the previous one.
    void receive(const Frame& in, bool fresh);
    /// These process the oldest frame.
    FrameInfo run(const Frame& out);
    void run(Section& next);
    void forget();

    const Size size;
    Size output_size;
    size_t delay = 0;
    size_t waiting = 0;
    std::vector<Step> steps;
    std::unique_ptr<NoiseModel> noise_model;
    bool knows_noise = false; ///< Whether this section estimated the last frame's noise.

private:
    struct Entry {
        Frame frame;
        bool fresh = false;
        std::unique_ptr<ScratchFrame> storage;
        /// The noise that remains after the previous section. Null if that section moves pixels.
        std::unique_ptr<StoredNoise> noise;
    };

    bool moves() const { return !steps.empty() && steps.back().config.type->traits.moves; }
    Noise process(const Frame& out, bool hand_on_noise);
    Noise filter(const Entry& entry, const Frame& out, bool hand_on_noise);

    Shared& shared_;
    const Section* before_;
    std::vector<Entry> entries_; ///< The first `waiting` are in use, oldest first.
    std::vector<Frame> ahead_;
    /// Stages write these in turn. n stages need at most n - 1.
    std::deque<ScratchFrame> scratch_;
};

} // namespace ungrain
