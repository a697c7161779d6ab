#pragma once

#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "base/error.h"
#include "isp/frame.h"

namespace ungrain {

/// A real number that may change from frame to frame without a rebuild.
struct Amount {
    struct Point {
        double gain;
        double value;

        bool operator==(const Point&) const = default;
    };

    double value = 0;           ///< With a curve, its value at the current gain, which is 1 at first.
    bool in_sigma = false;      ///< A multiple of the noise, which only strengths can be.
    std::vector<Point> by_gain; ///< By rising gain. Linear between the points, and constant outside.

    /// Reads the curve, if there is one, into `value`.
    void follow(double gain);
    bool operator==(const Amount&) const = default;
};

enum class ParamType {
    Integer,   ///< Holds an int. A change rebuilds the stage.
    Choice,    ///< Holds one of `choices`. A change rebuilds the stage.
    Flag,      ///< Holds a bool. A change rebuilds nothing.
    Real,      ///< Holds an Amount.
    Strength,  ///< Holds an Amount in code values, or in sigma.
    Strengths, ///< As Strength, or a list of them with one for each level.
    Rectangle, ///< Holds a Rectangle, which is empty for `none`. A change rebuilds the stage.
    Size,      ///< Holds a Size, likewise. `min` and `max` bound the sides of both.
};

using ParamValue = std::variant<int, bool, std::string, Amount, std::vector<Amount>, Rectangle, Size>;

/// One row of a stage's parameter table: the only source for validation, the reference and the schema.
struct ParamSpec {
    std::string_view name;
    ParamType type;
    double min = 0;
    double max = 0;
    ParamValue initial;
    std::string_view unit;
    std::string_view help;
    std::vector<std::string_view> choices;
    /// For Strengths: the Integer parameter that says how long a list must be.
    std::string_view length;

    bool takes_sigma() const { return type == ParamType::Strength || type == ParamType::Strengths; }
    bool is_in_pixels() const { return type == ParamType::Rectangle || type == ParamType::Size; }
    /// Whether the number is in range, and an integer if it has to be.
    bool admits(double number) const;
    bool admits(const Rectangle& rectangle) const;
    /// The values that it takes, in words.
    std::string allowed() const;
};

/// A value that its row of the table does not allow.
struct ParamError : ConfigError {
    ParamError(const ParamSpec& row, const std::string& message) : ConfigError(message), spec(&row) {}

    const ParamSpec* spec;
};

/// A valid value for every row of a parameter table.
class Params {
public:
    using Changes = std::vector<std::pair<std::string_view, ParamValue>>;

    /// Starts with the table's defaults. The table must outlive this.
    explicit Params(std::span<const ParamSpec> table);

    std::span<const ParamSpec> table() const { return table_; }
    const ParamValue& get(std::string_view name) const { return values_[index(name)]; }
    /// Throws a ParamError, and changes nothing, unless the table allows the value. A curve is read at
    /// gain 1.
    void set(std::string_view name, ParamValue value) { set({{name, std::move(value)}}); }
    /// Sets all or none. A list and the parameter that gives its length can only change together.
    void set(const Changes& changes);

    int integer(std::string_view name) const { return std::get<int>(get(name)); }
    bool flag(std::string_view name) const { return std::get<bool>(get(name)); }
    /// The position of a Choice's value among its choices.
    int choice(std::string_view name) const;
    const Amount& amount(std::string_view name) const { return std::get<Amount>(get(name)); }
    float real(std::string_view name) const { return static_cast<float>(amount(name).value); }

    /// Reads every curve at this analogue gain.
    void follow(double gain);
    bool follows_gain() const;
    bool follows_noise() const;

    bool operator==(const Params& other) const { return values_ == other.values_; }

private:
    size_t index(std::string_view name) const;

    std::span<const ParamSpec> table_;
    std::vector<ParamValue> values_;
};

} // namespace ungrain
