#include "eager/variable.h"

#include "eager/compute.h"

namespace sampan::eager {

const Tensor& Variable::data() const {
  require(type.value.defined(),
          "a tensor has no elements while it is traced, so Python code cannot depend on them");
  return type.value;
}

void Variable::check_history() const {
  require(!is_view || !shared_version || shared_version->recorded <= viewed_at,
          "{} is a view of a tensor that was changed in place since; take the view again", type);
}

void Variable::become_view_of(const Var& other) {
  shared_version = other->version();
  is_view = true;
  base = other->base.expired() ? other : other->base;
  viewed_at = shared_version->count;
  is_read_only = other->is_read_only;
  // One write to a broadcast would change many of its elements.
  for (int axis = 0; type.value.defined() && axis < type.rank(); ++axis)
    is_read_only |= type.value.strides()[axis] == 0 && type.shape[axis] > 1 && type.shape.count() > 0;
}

const Version& Variable::version() {
  if (!shared_version) shared_version = std::make_shared<Changes>();
  return shared_version;
}

Var variable(const Tensor& tensor) { return std::make_shared<Variable>(Type::of(tensor)); }

Var detached(const Var& source) {
  Var copy = std::make_shared<Variable>(source->type);
  copy->shared_version = source->version();
  copy->is_read_only = source->is_read_only;
  copy->trace = source->trace;
  copy->traced_id = source->traced_id;
  return copy;
}

void assign(Settings& settings, const Var& target, const Var& value) {
  require(value->type.dtype == target->type.dtype, "{} cannot be written into {}", value->type, target->type);
  const auto outdate_other_views = [&] {
    target->viewed_at = target->version()->recorded = ++target->version()->count;
  };
  if (settings.trace) {
    require(target->trace && value->trace && target->base.expired(),
            "a trace can change only a whole tensor that it computed itself, not a view, a parameter or a "
            "buffer");
    target->traced_id = value->traced_id;
    target->type = value->type;
    return outdate_other_views();
  }
  const Tensor& to = target->data();
  require(!target->is_read_only,
          "the tensor is read-only: it repeats its elements or shares a read-only buffer; clone it first");
  if (settings.records && (target->requires_grad || value->requires_grad)) {
    require(!target->requires_grad || !target->is_leaf(),
            "a leaf that requires a gradient can be changed in place only under no_grad");
    require(target->base.expired(),
            "a view cannot be changed in place while gradients are recorded; clone it first");
    require(!value->requires_grad || (!value->is_leaf() && value->type.shape == to.shape()),
            "{} has no history that {} can take over", value->type, target->type);
    target->record = value->record;
    target->slot = value->slot;
    target->requires_grad = value->requires_grad;
    outdate_other_views();
  }
  const bool may_overlap = value->shared_version && value->shared_version == target->shared_version;
  copy_elements(broadcast_view(may_overlap ? copy_of(settings, value->data()) : value->data(), to.shape()),
                to);
  ++target->version()->count;
}

}  // namespace sampan::eager
