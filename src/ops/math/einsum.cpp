#include "ops/math/einsum.h"

#include <algorithm>

#include "ops/math/elementwise.h"
#include "ops/math/matmul.h"
#include "ops/math/reduce.h"
#include "ops/tensor/assemble.h"
#include "ops/tensor/rearrange.h"
#include "ops/tensor/views.h"

namespace sampan {
namespace {

// One character for each axis. Those under an ellipsis are digits, which count down to '0' at its end.
using Labels = std::string;

struct Term {
  Value value;
  Labels labels;
};

bool has(const Labels& labels, char label) { return labels.find(label) != Labels::npos; }

template <class F>
Labels those(const Labels& labels, F wanted) {
  Labels result;
  for (const char label : labels) {
    if (wanted(label) && !has(result, label)) result += label;
  }
  return result;
}

Labels ellipsis_labels(int64_t count) {
  Labels labels;
  while (count > 0) labels += static_cast<char>('0' + --count);
  return labels;
}

// A term's labels with its ellipsis, if any, spelled out as `count` axes.
Labels spelled_out(const Labels& term, int64_t count) {
  Labels written = term;
  const size_t dots = written.find("...");
  if (dots != Labels::npos) written.erase(dots, 3);
  for (const char c : written) {
    require((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'),
            "an equation's labels are letters, with one \"...\" at most, but a term is \"{}\"", term);
  }
  return dots == Labels::npos ? written : written.insert(dots, ellipsis_labels(count));
}

Ints axes_of(const Term& term, const Labels& labels) {
  Ints axes;
  for (const char label : labels) axes.push_back(static_cast<int64_t>(term.labels.find(label)));
  return axes;
}

Term with_diagonals(Term term) {
  for (size_t first = 0; first < term.labels.size();) {
    const char label = term.labels[first];
    const size_t second = term.labels.find(label, first + 1);
    if (second == Labels::npos) {
      ++first;
      continue;
    }
    const Shape& shape = term.value.shape();
    require(may_equal(shape[static_cast<int>(first)], shape[static_cast<int>(second)]),
            "the label '{}' stands for axes of different sizes in {}", label, term.value.type());
    term.value = diagonal(term.value, 0, static_cast<int>(first), static_cast<int>(second));
    term.labels.erase(second, 1).erase(first, 1) += label;
  }
  return term;
}

// Sums over the axes that are not `needed`.
Term summed_to(const Term& term, const Labels& needed) {
  const Labels gone = those(term.labels, [&](char label) { return !has(needed, label); });
  return {reduce(Reduce::sum, term.value, axes_of(term, gone), false),
          those(term.labels, [&](char label) { return has(needed, label); })};
}

// The term with its axes in `order`, and axes of size 1 for the labels that it lacks.
Value arranged(const Term& term, const Labels& order) {
  Ints missing;
  for (size_t i = 0; i < order.size(); ++i) {
    if (!has(term.labels, order[i])) missing.push_back(static_cast<int64_t>(i));
  }
  const Labels own = those(order, [&](char label) { return has(term.labels, label); });
  return unsqueeze(transpose(term.value, axes_of(term, own)), missing);
}

// [batch..., rows, columns], with each of the last two merged from any number of axes.
Value as_matrices(const Term& term, const Labels& batch, const Labels& rows, const Labels& columns) {
  const auto merged = [](Value x, size_t first, size_t count) {
    const int axis = static_cast<int>(first);
    return count == 0 ? unsqueeze(x, {axis}) : flatten(x, axis, axis + static_cast<int>(count) - 1);
  };
  const Value x = merged(arranged(term, batch + rows + columns), batch.size(), rows.size());
  return merged(x, batch.size() + 1, columns.size());
}

Values sizes_of(const Term& term, const Labels& labels) {
  Values sizes;
  for (const int64_t axis : axes_of(term, labels))
    sizes.push_back(size_along(term.value, static_cast<int>(axis)));
  return sizes;
}

Term contract(Term a, Term b, const Labels& needed) {
  a = summed_to(a, needed + b.labels);
  b = summed_to(b, needed + a.labels);
  const Labels batch = those(a.labels, [&](char l) { return has(b.labels, l) && has(needed, l); });
  const Labels inner = those(a.labels, [&](char l) { return has(b.labels, l) && !has(needed, l); });
  const Labels rows = those(a.labels, [&](char l) { return !has(b.labels, l); });
  const Labels columns = those(b.labels, [&](char l) { return !has(a.labels, l); });
  const Labels labels = batch + rows + columns;
  const auto is_single = [](const Term& term, char l) {
    return term.value.shape()[static_cast<int>(term.labels.find(l))] == 1;
  };
  const bool broadcasts = !those(inner, [&](char l) { return is_single(a, l) != is_single(b, l); }).empty();
  if (inner.empty() || broadcasts || !is_float(a.value.dtype())) {
    const Labels all = labels + inner;
    return summed_to({arranged(a, all) * arranged(b, all), all}, labels);
  }
  const Value product = matmul(as_matrices(a, batch, rows, inner), as_matrices(b, batch, inner, columns));
  const int first = static_cast<int>(batch.size());
  return {unflatten(unflatten(product, first + 1, sizes_of(b, columns)), first, sizes_of(a, rows)), labels};
}

}  // namespace

Value einsum(std::string_view equation, const Values& operands) {
  constexpr size_t longest = 1024;
  require(equation.size() <= longest, "the equation has more than {} characters", longest);
  std::string rest(equation);
  std::erase(rest, ' ');
  const size_t arrow = rest.find("->");
  const std::string written = arrow == std::string::npos ? "" : rest.substr(arrow + 2);
  rest = rest.substr(0, arrow) + ',';
  require(std::count(rest.begin(), rest.end(), ',') == std::ssize(operands),
          "the equation \"{}\" does not have {} operands", equation, operands.size());

  std::vector<Term> terms;
  Labels all;
  int64_t widest = 0;
  for (const Value operand : operands) {
    const std::string part = rest.substr(0, rest.find(','));
    rest.erase(0, part.size() + 1);
    const int64_t hidden = operand.rank() - std::ssize(spelled_out(part, 0));
    const Labels labels = spelled_out(part, hidden);
    require(std::ssize(labels) == operand.rank(), "\"{}\" does not label the axes of {}", part,
            operand.type());
    widest = std::max(widest, hidden);
    all += labels;
    terms.push_back(with_diagonals({operand, labels}));
  }

  Labels result = spelled_out(written, widest);
  if (arrow == std::string::npos) {
    result = those(all, [&](char l) { return l > '9' && std::count(all.begin(), all.end(), l) == 1; });
    std::sort(result.begin(), result.end());
    result.insert(0, ellipsis_labels(widest));
  }
  require(result == those(result, [&](char l) { return has(all, l); }),
          "the result of \"{}\" has a label that is new or repeated", equation);

  Term total = terms[0];
  for (size_t i = 1; i < terms.size(); ++i) {
    Labels needed = result;
    for (size_t later = i + 1; later < terms.size(); ++later) needed += terms[later].labels;
    total = contract(total, terms[i], needed);
  }
  return arranged(summed_to(total, result), result);
}

}  // namespace sampan
