// A Stan program that declares `int stanbf_on(int term);` can have its terms switched off one by one.
// Every term is on until stanbf_switch_off is called, which the sampler never does.
#ifndef STANBF_SWITCHES_HPP
#define STANBF_SWITCHES_HPP

#include <cstdint>
#include <ostream>
#include <vector>

inline std::vector<char> stanbf_off;
// How often the program has reached each term since the switches were last set.
inline std::vector<std::int64_t> stanbf_visits;

inline int stanbf_on(int term, std::ostream*) {
  if (static_cast<std::size_t>(term) >= stanbf_off.size()) return true;
  ++stanbf_visits[term];
  return !stanbf_off[term];
}

#endif
