// The choice, at each call, between Stan's own function and its stable form.
//
// A form is a struct with `domains`, one for each argument, and `stable`, the function of one element. It is used if
// some element is extreme and all are valid. Everything else goes to Stan, so the checks and their messages are Stan's.
#ifndef STANBF_DISPATCH_HPP
#define STANBF_DISPATCH_HPP

#include <algorithm>
#include <type_traits>
#include <utility>

#include "dual.hpp"

namespace stanbf {

using stan::return_type_t;
using stan::math::var;

// A shape is positive. If a form has shapes, they alone decide whether a call is extreme.
enum class Domain { real, nonnegative, positive, unit, shape };

inline bool is_within(Domain domain, double x) {
  if (!std::isfinite(x)) return false;
  if (domain == Domain::real) return true;
  if (domain == Domain::nonnegative) return x >= 0;
  return x > 0 && (domain != Domain::unit || x < 1);
}

// Stan subtracts log gamma functions of a shape, and adds 1 to it. Within these limits that costs under 1e-9.
inline bool is_extreme_shape(double shape) { return shape < 1e-5 || shape > 1e5; }

struct Form {
  // Whether the form has a `constant`: the one term that Stan drops under `propto` if any argument is a parameter.
  static constexpr bool has_constant = false;
  // Where a form without shapes is needed. By default, everywhere.
  template <typename... Values>
  static bool is_extreme(Values...) {
    return true;
  }
};

template <typename T>
constexpr bool is_parameter = stan::is_var<stan::scalar_type_t<T>>::value;
// Higher derivatives, which the embedded Laplace approximation takes, are left to Stan.
template <typename... Args>
constexpr bool has_higher_derivatives = (stan::is_fvar<stan::scalar_type_t<Args>>::value || ...);

// A scalar stands for each element.
template <typename T>
auto element(const T& x, std::size_t i) {
  if constexpr (stan::is_stan_scalar<T>::value) {
    return x;
  } else if constexpr (stan::is_std_vector<T>::value) {
    return x[i];
  } else {
    return stan::scalar_type_t<T>(x.coeff(i));
  }
}

template <typename T>
double value_at(const T& x, std::size_t i) {
  return stan::math::value_of(element(x, i));
}

template <typename T>
bool has_length(const T& x, std::size_t length) {
  return stan::is_stan_scalar<T>::value || static_cast<std::size_t>(stan::math::size(x)) == length;
}

// The number of elements that the arguments share, or 0 if they differ.
template <typename... Args>
std::size_t common_length(const Args&... args) {
  const std::size_t length = std::max({static_cast<std::size_t>(stan::math::size(args))...});
  return (has_length(args, length) && ...) ? length : 0;
}

template <typename T>
bool has_extreme_shape(const T& shapes) {
  for (std::size_t i = 0, length = stan::math::size(shapes); i < length; ++i) {
    if (is_extreme_shape(value_at(shapes, i))) return true;
  }
  return false;
}

// A form, applied to vectorised arguments.
template <typename F, typename Places = std::make_index_sequence<std::size(F::domains)>>
struct Vectorised;

template <typename F, std::size_t... k>
struct Vectorised<F, std::index_sequence<k...>> {
  static constexpr bool has_shapes = ((F::domains[k] == Domain::shape) || ...);
  // Whether a change of the parameters can move a call between Stan's function and the stable form.
  template <typename... Args>
  static constexpr bool can_switch = ((is_parameter<Args> && (!has_shapes || F::domains[k] == Domain::shape)) || ...);

  template <typename... Args>
  static bool is_needed(const Args&... args) {
    const std::size_t length = common_length(args...);
    bool is_extreme = false;
    if constexpr (has_shapes) {
      is_extreme = ((F::domains[k] == Domain::shape && has_extreme_shape(args)) || ...);
    } else {
      for (std::size_t i = 0; i < length && !is_extreme; ++i) is_extreme = F::is_extreme(value_at(args, i)...);
    }
    return is_extreme && is_valid(args...);
  }

  template <typename... Args>
  static bool is_valid(const Args&... args) {
    const std::size_t length = common_length(args...);
    for (std::size_t i = 0; i < length; ++i) {
      if (!(is_within(F::domains[k], value_at(args, i)) && ...)) return false;
    }
    return length > 0;
  }

  // The sum over the elements, with its gradient. A copy at each call would only slow the compile.
  template <bool drops_constant = false, typename... Args>
  [[gnu::noinline]] static return_type_t<Args...> sum(const Args&... args) {
    const std::size_t length = common_length(args...);
    constexpr std::size_t parameters = (std::size_t{is_parameter<Args>} + ...);
    Partial* partials = nullptr;
    if constexpr (parameters > 0) {
      partials = stan::math::ChainableStack::instance_->memalloc_.alloc_array<Partial>(parameters * length);
    }
    Partial* next = partials;
    double total = 0;
    for (std::size_t i = 0; i < length; ++i) {
      const Dual term = F::stable(seeded(k, element(args, i))...);
      total += term.value;
      if constexpr (drops_constant) total -= F::constant(value_at(args, i)...);
      (record(next, k, element(args, i), term), ...);
    }
    if constexpr (parameters > 0) {
      return stan::math::make_callback_var(total, [partials, next](const auto& result) {
        for (const Partial* at = partials; at != next; ++at) at->operand->adj_ += result.adj_ * at->derivative;
      });
    } else {
      return total;
    }
  }

 private:
  struct Partial {
    stan::math::vari* operand;
    double derivative;
  };

  // Slopes are by the log of a positive argument, which keeps them from overflowing or underflowing on the way.
  static double unit(std::size_t place, double x) { return F::domains[place] != Domain::real && x > 0 ? x : 1; }

  static Dual seeded(std::size_t, double x) { return x; }
  static Dual seeded(std::size_t place, const var& x) {
    Dual result = x.val();
    result.slopes[place] = unit(place, x.val());
    return result;
  }

  static void record(Partial*&, std::size_t, double, const Dual&) {}
  static void record(Partial*& next, std::size_t place, const var& x, const Dual& term) {
    *next++ = {x.vi_, term.slopes[place] / unit(place, x.val())};
  }
};

// `stans(drops, args...)` is Stan's own log density, with `propto` as the type of `drops`. The two sides of a switch
// must drop the same terms, or the sampler would meet a step. So where the form does not know them, neither drops any.
template <typename F, bool propto, typename Stans, typename... Args>
return_type_t<Args...> log_density(const Stans& stans, const Args&... args) {
  if constexpr (has_higher_derivatives<Args...> || (propto && !(is_parameter<Args> || ...))) {
    return stans(std::bool_constant<propto>{}, args...);
  } else {
    constexpr bool drops = propto && (F::has_constant || !Vectorised<F>::template can_switch<Args...>);
    if (Vectorised<F>::is_needed(args...)) return Vectorised<F>::template sum<(drops && F::has_constant)>(args...);
    return stans(std::bool_constant<drops>{}, args...);
  }
}

template <typename F, typename Stans, typename... Args>
return_type_t<Args...> log_tail(const Stans& stans, const Args&... args) {
  if constexpr (!has_higher_derivatives<Args...>) {
    if (Vectorised<F>::is_needed(args...)) return Vectorised<F>::sum(args...);
  }
  return stans(args...);
}

// A program may overload the name of a distribution. Its own functions take a stream, which tells them from Stan's.
template <typename... Args>
using unless_users = std::enable_if_t<!(std::is_pointer_v<Args> || ...)>;

}  // namespace stanbf

#endif
