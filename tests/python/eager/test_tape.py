"""What is recorded, what is kept, and when a backward pass refuses."""

import threading
import weakref

import numpy as np
import pytest
import sampan
from sampan import ops


def leaf(*values):
    return sampan.tensor(list(values), "float32", requires_grad=True)


def test_gradients_accumulate_over_uses_and_over_passes():
    x = leaf(1, 2)
    for times in (1, 2):
        y = x + x
        (y * y + y).sum().backward()
        assert x.grad.tolist() == [10 * times, 18 * times]


def test_a_cleared_gradient_is_zeros_or_gone():
    x = leaf(1, 2)
    x.clear_grad()
    assert x.grad is None
    for looks in (True, False):
        (x * 3).sum().backward()
        assert x.grad.tolist() == [3, 3]
        x.clear_grad()
        x.clear_grad()
        assert not looks or x.grad.tolist() == [0, 0]
    x.clear_gradient(set_to_zero=False)
    assert x.grad is None


def test_leaves_that_get_one_gradient_do_not_share_its_memory():
    x, y, seed = leaf(1), leaf(2), sampan.tensor([3.0])
    (x + y).backward(seed)
    (x * 2).backward()
    assert (x.grad.item(), y.grad.item(), seed.item()) == (5, 3, 3)


def test_no_grad_nests_and_belongs_to_one_thread():
    x, elsewhere = leaf(1), []
    with sampan.no_grad():
        with sampan.no_grad():
            pass
        assert not (x * 2).requires_grad
        thread = threading.Thread(target=lambda: elsewhere.append((x * 2).requires_grad))
        thread.start()
        thread.join()
    assert elsewhere == [True] and (x * 2).requires_grad
    assert not sampan.no_grad()(lambda: x * 2)().requires_grad


def test_a_second_pass_needs_retain_graph():
    x = leaf(3)
    y = x * x
    y.backward(retain_graph=True)
    y.backward()
    assert x.grad.item() == 12
    with pytest.raises(sampan.InputError, match="retain_graph"):
        y.backward()


def test_an_inner_gradient_is_kept_on_request():
    inner = leaf(3) * 2
    inner.retain_grads()
    (inner * inner).backward()
    assert inner.grad.item() == 12


@pytest.mark.parametrize(
    "change",
    [
        lambda w: w.add_(1),
        lambda w: w[:1].scale_(2),
        lambda w: w.detach().set_value([0, 0]),
        lambda w: w.__setitem__(0, 1),
    ],
)
def test_changing_a_saved_tensor_is_an_error(change):
    x, w = leaf(1, 2), sampan.tensor([3.0, 4.0])
    product, total = x * w, x + w
    change(w)
    total.sum().backward()  # It saved nothing.
    with pytest.raises(sampan.InputError, match="changed in place"):
        product.sum().backward()


def test_in_place_ops_carry_gradients_but_spare_leaves_and_views():
    x = leaf(2, 3)
    y = x + 0
    y.multiply_(y).sum().backward()
    assert y.tolist() == [4, 9] and x.grad.tolist() == [4, 6]
    with pytest.raises(sampan.InputError, match="no_grad"):
        x.add_(1)
    with pytest.raises(sampan.InputError, match="view"):
        y[:1].add_(1)


def test_a_view_can_be_changed_in_place_once_its_base_is_gone():
    x = leaf(1, 2)
    y = ops.conv2d(x.reshape([1, 1, 1, 2]), ops.ones([2, 1, 1, 1]))  # A view of a channels-last map.
    older = y[0]
    with pytest.raises(sampan.InputError, match="view"):
        older.scale_(2)
    y[:, 0] = 0
    y.scale_(3).sum().backward()
    assert x.grad.tolist() == [3, 3]
    with pytest.raises(sampan.InputError, match="take the view again"):
        older * 2
    with pytest.raises(sampan.InputError, match="view"):
        leaf(1, 2)[:1].add_(1)


@pytest.mark.parametrize(
    "call",
    [
        "x.cast('float32')",
        "concat([x])",
        "stack([x])",
        "dropout(x, training=False)",
        "einsum('ij->ji', x)",
        "pixel_shuffle(x[None, None], 1)",
        "x.expand([3, 2]).reshape([6])",
    ],
)
def test_a_result_that_is_no_view_has_memory_and_flags_of_its_own(call):
    x = sampan.tensor([[1.0, 2.0]], requires_grad=True)
    y = eval(call, vars(ops) | {"x": x})
    y.stop_gradient = True
    y.zero_()
    assert x.requires_grad and x.tolist() == [[1, 2]]


def test_no_part_of_a_broadcast_can_be_written():
    with pytest.raises(sampan.InputError, match="repeats its elements"):
        ops.ones([2]).expand([3, 2])[0, 0] = 5


def test_no_grad_covers_each_step_of_a_generator():
    @sampan.no_grad()
    def steps():
        for _ in range(2):
            yield sampan.is_grad_enabled()

    assert [(inside, sampan.is_grad_enabled()) for inside in steps()] == [(False, True)] * 2


def test_a_changed_base_gives_no_stale_gradient_through_an_older_view():
    x = leaf(1, 2)
    base = x * 1
    view = base[:1]
    base.scale_(10)
    with pytest.raises(sampan.InputError, match="changed in place"):
        view.sum().backward()


@pytest.mark.parametrize(
    ("op", "keeps"),
    [
        (lambda x: x + 1, False),
        (lambda x: x.mean([2, 3]), False),
        (lambda x: ops.relu(x), False),
        (lambda x: ops.concat([x, x]), False),
        (lambda x: ops.conv2d(x, ops.ones([1, 2, 1, 1])), False),
        (lambda x: x * x, True),
    ],
)
def test_the_tape_keeps_no_data_where_sizes_will_do(op, keeps):
    data = np.ones((1, 2, 3, 3), np.float32)
    memory = weakref.ref(data)
    x = sampan.from_dlpack(data)
    x.add_(leaf(0))  # No longer a leaf, which the tape would have to hold.
    y = op(x)
    del x, data
    assert (memory() is not None) == keeps
    y.sum().backward()
    assert memory() is None


@pytest.mark.parametrize("runs_backward", [False, True])
def test_a_chain_of_100000_ops_neither_overflows_the_stack_nor_leaks(runs_backward):
    data, results = np.ones(1, np.float32), []
    memory = weakref.ref(data)
    factor = [sampan.from_dlpack(data)]
    del data

    def chain():
        x = y = leaf(1)
        for _ in range(100_000):
            y = y * factor[0]
        factor.clear()
        results.append(memory() is not None)
        if runs_backward:
            y.backward()
            results.append(x.grad.item() == 1)

    before = threading.stack_size(512 << 10)
    thread = threading.Thread(target=chain)
    thread.start()
    threading.stack_size(before)
    thread.join()
    assert results == [True] * (1 + runs_backward) and memory() is None


def test_threads_train_side_by_side():
    weight, data = ops.randn([300, 300]), ops.randn([300, 300])
    gradients = []

    def work():
        x = sampan.tensor(data, requires_grad=True)
        ops.relu(x @ weight).sum().backward()
        gradients.append(x.grad)

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    work()
    assert [bool((each == gradients[-1]).all()) for each in gradients] == [True] * 5
