"""PyOpenCL on wgcl: a kernel of our own, then one of PyOpenCL's reductions.

After scripts/install: OCL_ICD_VENDORS=<prefix>/etc/OpenCL/vendors python3 pyopencl_sum.py
"""

import numpy as np
import pyopencl as cl
import pyopencl.array

SQUARE = "kernel void square(global long *values) { values[get_global_id(0)] *= values[get_global_id(0)]; }"


def main() -> None:
    """Sums the squares of the numbers below n, and holds that against the closed form."""
    platform = next(platform for platform in cl.get_platforms() if platform.name == "wgcl")
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)

    n = 100_000
    values = pyopencl.array.to_device(queue, np.arange(n, dtype=np.int64))
    cl.Program(context, SQUARE).build().square(queue, (n,), None, values.data)
    total = int(pyopencl.array.sum(values).get())

    assert total == (n - 1) * n * (2 * n - 1) // 6
    print(f"the squares below {n} sum to {total} on {queue.device.name}")


if __name__ == "__main__":
    main()
