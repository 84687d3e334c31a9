"""Sampan as a part of someone's process: threads, signals, forks, memory and old CPUs."""

import os
import platform
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sampan


def test_eight_threads_get_the_answers_of_a_lone_run(builtin, picture):
    model = sampan.load(builtin / "det", threads=2)
    pictures = [picture(32 * (1 + i % 3), 32 * (1 + i // 3)) for i in range(12)]
    wanted = [model.run(x)[0] for x in pictures]

    def work(task):
        if task % 17 == 0:
            model.release_scratch()
        return model.run(pictures[task % 12])[0]

    with ThreadPoolExecutor(8) as pool:
        for task, got in enumerate(pool.map(work, range(120))):
            np.testing.assert_array_equal(got, wanted[task % 12])


def test_ctrl_c_ends_an_endless_loop(python, counter):
    # The timer's thread can send the signal only because the run has released the GIL.
    script = """
        import os, signal, sys, threading, sampan
        signal.signal(signal.SIGINT, signal.default_int_handler)
        model = sampan.load(sys.argv[1])
        try:
            threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
            model.run([float("inf")])
        except KeyboardInterrupt:
            print(model.run([3])[0])
    """
    assert python(script, counter) == "[3.]"


def test_a_signals_own_exception_ends_a_run(python, counter):
    script = """
        import signal, sys, sampan
        def expire(*_):
            raise TimeoutError("too long")
        signal.signal(signal.SIGALRM, expire)
        model = sampan.load(sys.argv[1])
        try:
            signal.setitimer(signal.ITIMER_REAL, 0.3)
            model.run([float("inf")])
        except TimeoutError as error:
            print(error)
    """
    assert python(script, counter) == "too long"


def test_python_goes_on_and_exits_while_daemon_threads_run(python, counter):
    script = """
        import sys, threading, time, sampan
        model = sampan.load(sys.argv[1])
        def repeat():
            while True:
                model.run([3])
        threading.Thread(target=model.run, args=[[float("inf")]], daemon=True).start()
        threading.Thread(target=repeat, daemon=True).start()
        time.sleep(0.3)
        print(threading.active_count())
    """
    assert python(script, counter) == "3"


def test_loading_releases_the_gil(python, builtin):
    # With this interval, the interpreter changes threads only when one gives up the GIL.
    script = """
        import sys, threading, sampan
        names = ["/inference.json", "/inference.pdiparams"]
        graph, weights = (open(sys.argv[1] + name, "rb").read() for name in names)
        sys.setswitchinterval(1000)
        seen, go = [], threading.Event()
        threading.Thread(target=lambda: seen.append(go.wait())).start()
        go.set()
        for _ in range(200):
            if not seen:
                sampan.load(graph, weights)
        print(seen)
    """
    assert python(script, builtin / "det") == "[True]"


@pytest.mark.parametrize("busy", [False, True], ids=["idle", "during another thread's runs"])
def test_a_model_works_on_both_sides_of_a_fork(python, builtin, busy):
    script = """
        import os, signal, sys, threading, warnings, numpy as np, sampan
        warnings.simplefilter("ignore", DeprecationWarning)
        model = sampan.load(sys.argv[1], threads=2)
        x = np.random.default_rng(0).random((1, 3, 128, 128), np.float32)
        (want,) = model.run(x)
        def repeat():
            while sys.argv[2] == "True":
                model.run(x[..., :32, :32])
                model.release_scratch()
        threading.Thread(target=repeat, daemon=True).start()
        statuses = set()
        for _ in range(20):
            if (child := os.fork()) == 0:
                signal.alarm(30)
                same = np.array_equal(model.run(x)[0], want)
                os._exit(0 if same else 1)
            statuses.add(os.waitpid(child, 0)[1])
        print(statuses, np.array_equal(model.run(x)[0], want))
    """
    assert python(script, builtin / "det", str(busy)) == "{0} True"


def test_idle_threads_sleep_and_end_with_their_model(python, builtin):
    script = """
        import os, sys, time, numpy as np, sampan
        def threads():
            return set(os.listdir("/proc/self/task"))
        def activity(thread):
            with open(f"/proc/self/task/{thread}/status") as status:
                return [line.split()[1] for line in status if "State" in line or "ctxt_switches" in line]
        def soon(condition):
            return any(condition() or time.sleep(0.05) for _ in range(400))
        def asleep():
            before = [activity(thread) for thread in workers]
            time.sleep(0.2)
            return before == [activity(thread) for thread in workers] and all(a[0] == "S" for a in before)
        others = threads()
        model = sampan.load(sys.argv[1], threads=3)
        model.run(np.zeros((1, 3, 256, 256), np.float32))
        workers = threads() - others
        print(len(workers), soon(asleep))
        del model
        print(soon(lambda: threads() == others))
    """
    assert python(script, builtin / "det").split() == ["2", "True", "True"]


def test_the_default_thread_count_follows_affinity(python, builtin):
    script = """
        import os, sys, sampan
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(sampan.load(sys.argv[1]).threads)
    """
    assert python(script, builtin / "det") == "1"
    assert 1 <= sampan.load(builtin / "det").threads <= len(os.sched_getaffinity(0))


def test_the_memory_limit_raises_and_leaves_the_model_usable(builtin, picture):
    with pytest.raises(sampan.MemoryError, match="limit"):
        sampan.load(builtin / "det", memory_limit=1000)
    model = sampan.load(builtin / "det", memory_limit=8_000_000, threads=1)
    (want,) = model.run(picture())
    for _ in range(3):
        with pytest.raises(sampan.MemoryError, match="limit"):
            model.run(np.zeros((1, 3, 2048, 2048), np.float32))
        np.testing.assert_array_equal(model.run(picture())[0], want)


def test_scratch_is_released(python, builtin):
    script = """
        import sys, numpy as np, sampan
        def resident():
            with open("/proc/self/statm") as statm:
                return int(statm.read().split()[1])
        model = sampan.load(sys.argv[1], threads=1)
        x = np.ones((1, 3, 1536, 1536), np.float32)
        model.run(x[..., :64, :64])
        small = resident()
        model.run(x)
        large = resident()
        model.release_scratch()
        print(resident() - small < (large - small) / 4)
    """
    assert python(script, builtin / "det") == "True"


def test_runs_leak_neither_references_nor_outputs(python, doubler):
    script = """
        import resource, sys, numpy as np, sampan
        model, x = sampan.load(sys.argv[1]), np.ones((256, 1024), np.float32)
        def state_after(runs):
            for _ in range(runs):
                model.run(x)
                try:
                    model.run({"wrong": x})
                except sampan.InputError:
                    pass
            return sys.getrefcount(x), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
        before, after = state_after(10), state_after(1000)
        print(after[0] - before[0], after[1] - before[1] < 100 * x.nbytes)
    """
    assert python(script, doubler) == "0 True"


@pytest.mark.parametrize(("cpu", "isa"), [("qemu64", "sse2"), ("SandyBridge", "sse2"), ("Haswell", "avx2")])
def test_an_older_cpu_gets_its_own_kernels(stand_alone, builtin, picture, tmp_path, cpu, isa):
    if platform.machine() != "x86_64" or not shutil.which("qemu-x86_64"):
        pytest.skip("this needs an x86-64 build and qemu-user")

    def emulated(*arguments):
        command = ["qemu-x86_64", "-cpu", cpu, stand_alone, *arguments]
        return subprocess.run(command, check=True, capture_output=True, text=True, timeout=120).stdout

    assert f"kernels  {isa}\n" in emulated("inspect", builtin / "rec")
    x = picture(sampan.load(builtin / "rec").inputs[0].shape[2], 64)
    np.save(tmp_path / "x.npy", x)
    emulated("run", builtin / "rec", "--input", tmp_path / "x.npy", "--output", tmp_path)
    (want,) = sampan.load(builtin / "rec").run(x)
    np.testing.assert_allclose(np.load(tmp_path / "0.npy"), want, rtol=0, atol=1e-4)
