"""Python's threads, the library's, signals and fork."""

import signal
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import CASES, FASHION, WEIGHTS, assert_same_bits, floats, python, save_onnx

import isobit
from isobit import _model


def test_threads_share_a_model_and_a_context(tmp_path):
    context = isobit.Context(threads=3)
    assert context.threads == 3
    model = isobit.Model(save_onnx(tmp_path / "m.onnx"), outputs=["scaled"], context=context)
    del context

    def check(seed):
        x = floats(1 + seed * 37 % 900, 300, seed=seed)
        assert_same_bits(model.run([x])[0], x * WEIGHTS)
        assert_same_bits(model.trace([x], values=True)[0].data, x * WEIGHTS)

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(check, range(60)))


def test_threads_take_turns_at_a_state():
    counter = isobit.Model(CASES / "counter.tflite")
    with ThreadPoolExecutor(4) as pool:
        counts = pool.map(lambda _: counter.run([[0], [1]])[0].item(), range(2000))
    assert sorted(counts) == list(range(111, 2111))


def test_other_threads_run_during_a_call():
    x, out = floats(1 << 22), np.zeros(1 << 22, np.float32)
    context = isobit.Context(backend="scalar")
    worker = threading.Thread(target=lambda: isobit.exp(x, out=out, context=context))
    worker.start()
    # One read takes both ends. Only within the call is the first written, and the last not.
    seen_within = False
    while worker.is_alive() and not seen_within:
        first, last = out[:: out.size - 1].tolist()
        seen_within = first != 0 and last == 0
    worker.join()
    assert seen_within


def trace_and(monkeypatch, model, action):
    """Traces the bundled model, and does something in each callback."""
    read_entry = _model.read_entry
    monkeypatch.setattr(
        _model, "read_entry", lambda *arguments: (action(), read_entry(*arguments))[1]
    )
    return model.trace([np.load(FASHION / "bag-1.in0.npy")], values=True)


def test_close_waits_for_a_run(monkeypatch):
    model = isobit.Model(FASHION / "model.tflite")
    trace = trace_and(monkeypatch, model, model.close)
    assert_same_bits(trace[-1].data, np.load(FASHION / "bag-1.out0.npy"))


@pytest.mark.parametrize(
    ("action", "exception"),
    [(lambda: signal.raise_signal(signal.SIGINT), KeyboardInterrupt), (sys.exit, SystemExit)],
)
def test_an_exception_within_a_trace_is_raised(monkeypatch, action, exception):
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with pytest.raises(exception):
        trace_and(monkeypatch, isobit.Model(FASHION / "model.tflite"), action)
    assert signal.signal(signal.SIGINT, before) is signal.default_int_handler


def test_a_forked_child_can_use_and_drop_a_context():
    program = """if True:
        import os, time, numpy as np, isobit
        context, x = isobit.Context(threads=3), np.full(1 << 20, 4, np.float32)
        time.sleep(0.05)
        if os.fork() == 0:
            for _ in range(3):
                total = isobit.sqrt(x, context=context).sum()
            del context
            print(int(total))
        else:
            os.wait()"""
    assert python("-c", program).stdout == "2097152\n"


@pytest.mark.parametrize("threads", [1, 3])
def test_a_child_forked_during_a_run_can_run_the_model(threads):
    program = f"""if True:
        import os, signal, threading, numpy as np, isobit
        context, x = isobit.Context(threads={threads}), np.full(1 << 18, 4, np.float32)
        model = isobit.Model({str(CASES / "dynamic_counter.tflite")!r}, context=context)
        def run_once():
            assert isobit.sqrt(x, context=context).sum() == 1 << 19
            return model.run([[0], [1], x])[0].item()
        def run_forever():
            while True:
                run_once()
        threading.Thread(target=run_forever, daemon=True).start()
        for _ in range(40):
            if os.fork() == 0:
                signal.alarm(20)
                counts = [run_once() for _ in range(5)]
                os._exit(counts != list(range(counts[0], counts[0] + 5)))
            assert os.wait()[1] == 0
        print("done", flush=True)
        os._exit(0)"""
    result = python("-c", program)
    assert result.stdout == "done\n", result.stderr


def test_no_exception_of_a_signal_handler_is_lost_in_a_trace():
    program = f"""if True:
        import signal, numpy as np, isobit
        model = isobit.Model({str(CASES / "counter.tflite")!r})
        raised, caught = 0, 0
        def interrupt(*_):
            global raised
            raised += 1
            raise TimeoutError
        signal.signal(signal.SIGALRM, interrupt)
        for i in range(300):
            try:
                signal.setitimer(signal.ITIMER_REAL, 1e-3 + i * 3e-6)
                while raised == i:
                    model.trace([[0], [1]], values=True)
            except TimeoutError:
                caught += 1
        print(caught)"""
    result = python("-c", program)
    assert result.stdout == "300\n", result.stderr


@pytest.mark.parametrize("method", ["run", "trace"])
def test_an_exception_after_the_library_call_leaves_the_state_unchanged(monkeypatch, method):
    def raise_memory_error(*_):
        raise MemoryError

    counter = isobit.Model(CASES / "counter.tflite")
    assert counter.run([[0], [1]])[0] == 111
    with monkeypatch.context() as patch, pytest.raises(MemoryError):
        patch.setattr(_model, "copy_out" if method == "run" else "read_entry", raise_memory_error)
        getattr(counter, method)([[0], [1]])
    assert counter.run([[0], [1]])[0] == 112


def test_an_exception_before_the_library_call_keeps_the_previous_run():
    counter = isobit.Model(CASES / "counter.tflite")
    counter.run([[0], [1]])
    with pytest.raises(KeyboardInterrupt), counter._open().borrow():
        raise KeyboardInterrupt
    assert counter.run([[0], [1]])[0] == 112
