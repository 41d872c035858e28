// A Stan program that declares `int stanbf_on(int term);` can have its terms switched off one by one.
// Every term is on until stanbf_switch_off is called, which the sampler never does.
#ifndef STANBF_SWITCHES_HPP
#define STANBF_SWITCHES_HPP

#include <ostream>
#include <vector>

inline std::vector<char> stanbf_off;

inline int stanbf_on(int term, std::ostream*) {
  return static_cast<std::size_t>(term) >= stanbf_off.size() || !stanbf_off[term];
}

#endif
