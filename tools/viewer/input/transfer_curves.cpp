#include "viewer/input/transfer_curves.hpp"

#include <cmath>

namespace cuglow::viewer {

CurveTable::CurveTable(double (*function)(double)) {
  // One entry lies past 1, so that 1 itself has a neighbour to interpolate towards.
  for (std::uint32_t bits = lowest_bits; bits <= std::bit_cast<std::uint32_t>(1.0F) + step; bits += step)
    entries_.push_back(static_cast<float>(function(std::bit_cast<float>(bits))));
}

// The constants have the names that the standards give them.

const TransferCurve& pq_curve() {
  static constexpr double m1 = 2610.0 / 16384, m2 = 2523.0 / 32, c1 = 3424.0 / 4096, c2 = 2413.0 / 128,
                          c3 = 2392.0 / 128;
  const auto to_linear = [](double signal) {
    const double root = std::pow(signal, 1 / m2);
    return std::pow(std::max(root - c1, 0.0) / (c2 - c3 * root), 1 / m1);
  };
  const auto to_signal = [](double light) {
    const double power = std::pow(light, m1);
    return std::pow((c1 + c2 * power) / (1 + c3 * power), m2);
  };
  static const TransferCurve curve{CurveTable{to_linear}, CurveTable{to_signal}};
  return curve;
}

const TransferCurve& hlg_curve() {
  static constexpr double a = 0.17883277, b = 0.28466892, c = 0.55991073;
  const auto to_linear = [](double signal) {
    return signal <= 0.5 ? signal * signal / 3 : (std::exp((signal - c) / a) + b) / 12;
  };
  const auto to_signal = [](double light) {
    return light <= 1.0 / 12 ? std::sqrt(3 * light) : a * std::log(12 * light - b) + c;
  };
  static const TransferCurve curve{CurveTable{to_linear}, CurveTable{to_signal}};
  return curve;
}

const TransferCurve& bt2020_curve() {
  static constexpr double alpha = 1.09929682680944, beta = 0.018053968510807;
  const auto to_linear = [](double signal) {
    return signal < 4.5 * beta ? signal / 4.5 : std::pow((signal + alpha - 1) / alpha, 1 / 0.45);
  };
  const auto to_signal = [](double light) {
    return light < beta ? 4.5 * light : alpha * std::pow(light, 0.45) - (alpha - 1);
  };
  static const TransferCurve curve{CurveTable{to_linear}, CurveTable{to_signal}};
  return curve;
}

}  // namespace cuglow::viewer
