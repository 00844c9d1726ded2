"""Runs a kernel through PyOpenCL on the only platform, and prints the platform's name and the result."""

import numpy as np
import pyopencl as cl

SOURCE = "kernel void square(global float *x) { size_t i = get_global_id(0); x[i] *= x[i]; }"


def main() -> None:
    """Squares 0 to 4."""
    (platform,) = cl.get_platforms()
    context = cl.Context(platform.get_devices()[:1])
    queue = cl.CommandQueue(context)
    values = np.arange(5, dtype=np.float32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    square = cl.Kernel(cl.Program(context, SOURCE).build(), "square")
    square(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    print(platform.name, values.tolist())


if __name__ == "__main__":
    main()
