// Stable forms of those of Stan's functions that lose their precision at extreme arguments. A compiled program calls
// these in their place.
#ifndef STANBF_STABLE_HPP
#define STANBF_STABLE_HPP

// Stan's upper tail of the normal loses its precision from 5 deviations out, and is zero beyond 8.25. A likelihood
// under T[0, ] is then infinite. Its lower tail is right all the way, so the program gets that, mirrored.
namespace stan::math {
template <typename Y, typename Mu, typename Sigma>
auto stanbf_normal_upper_tail(const Y& y, const Mu& mu, const Sigma& sigma) {
  return normal_lcdf(minus(y), minus(mu), sigma);
}
template <typename Y>
auto stanbf_std_normal_upper_tail(const Y& y) {
  return std_normal_lcdf(minus(y));
}
}  // namespace stan::math
#define normal_lccdf stanbf_normal_upper_tail
#define std_normal_lccdf stanbf_std_normal_upper_tail

#endif
