// One entry of a matrix product, as in (L * L')[1, 2]. Stan 2.39 asks Eigen for the entry of a product that has not
// been computed, which Eigen answers by aborting the process. These overloads compute the product first.
#ifndef STANBF_INDEXING_HPP
#define STANBF_INDEXING_HPP

namespace stan::model {

template <typename Left, typename Right, int Option,
          require_eigen_vector_t<Eigen::Product<Left, Right, Option>>* = nullptr>
auto rvalue(Eigen::Product<Left, Right, Option>&& product, const char* name, index_uni place) {
  return rvalue(product.eval(), name, place);
}

template <typename Left, typename Right, int Option>
auto rvalue(Eigen::Product<Left, Right, Option>&& product, const char* name, index_uni row, index_uni column) {
  return rvalue(product.eval(), name, row, column);
}

}  // namespace stan::model

#endif
