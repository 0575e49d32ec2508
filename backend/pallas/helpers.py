"""What exported modules call. Each module gets a copy of the functions that it needs.

Those that work on tiles use only operations that Pallas lowers for a TPU.
"""

import jax
import jax.numpy as jnp
from jax import lax
from jax.experimental import pallas as pl
from jax.experimental.pallas import tpu as pltpu
from jax.extend.random import threefry2x32_p


def _operand(name, array, shape, dtype):
    array = jnp.asarray(array)
    if array.dtype != dtype:
        raise TypeError(f"`{name}` must be {jnp.dtype(dtype)}, not {array.dtype}")
    if array.shape != shape:
        raise ValueError(f"`{name}` must have shape {shape}, not {array.shape}")
    return array


def _require(condition, message):
    """Checks a condition, unless it is being traced."""
    if not isinstance(condition, jax.core.Tracer) and not condition:
        raise ValueError(message)


def _check(condition, message, interpret):
    """Checks a traced condition. A chip does so only under `pl.enable_debug_checks`."""
    if interpret:
        jax.debug.callback(lambda holds: _require(holds, message), condition)
    else:
        pl.debug_check(condition, message)


def _print(*parts, interpret):
    """Prints text and values. A chip's log takes one value to a line, and no braces."""
    if interpret:
        jax.debug.callback(lambda *values: print(*values, sep=""), *parts)
        return
    label = ""
    for part in parts:
        if isinstance(part, str):
            label += part.replace("{", "(").replace("}", ")")
        else:
            pl.debug_print(label + "{}" if part.ndim else label, _widen(part))
            label = ""
    if label:
        pl.debug_print(label)


def _simulated(interpret, cores=1):
    """The interpret mode that has copies and semaphores."""
    if interpret is True:
        return pltpu.InterpretParams(num_cores_or_threads=cores)
    return interpret


def _pipeline_tiling(interpret):
    """The default tiling asks the chip for its generation, and a CPU has none."""
    return pltpu.Tiling.SPARSE_CORE if interpret else None


def _pin(array, space, interpret):
    """Only a chip has memory spaces."""
    return array if interpret else pltpu.with_memory_space_constraint(array, space)


def _on_mesh(function, mesh, axes, *arrays):
    """Runs `function` on each device. Arrays have the device axes in front."""
    lengths, spec = tuple(axes.values()), jax.P(*axes)
    if mesh is None:
        mesh = jax.make_mesh(
            lengths, tuple(axes), (jax.sharding.AxisType.Auto,) * len(axes)
        )
    if tuple(mesh.shape.items()) != tuple(axes.items()):
        raise ValueError(
            f"`mesh` must have the axes {axes}, in order, not {mesh.shape}"
        )
    if mesh.explicit_axes:
        arrays = jax.device_put(arrays, jax.NamedSharding(mesh, spec))

    def on_device(*shards):
        results = function(*(shard[(0,) * len(axes)] for shard in shards))
        return jax.tree.map(lambda result: result[(None,) * len(axes)], results)

    mapped = jax.shard_map(
        on_device, mesh=mesh, in_specs=spec, out_specs=spec, check_vma=False
    )
    return jax.jit(mapped)(*arrays)


def _barrier(devices, cores=1):
    """Waits until every core of the mesh has entered the kernel."""
    entered = pltpu.get_barrier_semaphore()

    @pl.loop(0, devices)
    def _(device):
        for core in range(cores):
            pl.semaphore_signal(
                entered,
                device_id=device if devices > 1 else None,
                device_id_type=pl.DeviceIdType.LOGICAL,
                core_index=core if cores > 1 else None,
            )

    pl.semaphore_wait(entered, devices * cores)


def _delay(nanoseconds, interpret):
    """The plain interpret mode has no `pl.delay`."""
    if not interpret:
        pl.delay(nanoseconds)


def _wait_for(semaphore, ref):
    """Takes as many bytes from a DMA semaphore as `ref` holds."""
    pltpu.make_async_copy(ref, ref, semaphore).wait()


def _div(x, y):
    """Rounds down. Division by zero gives 0."""
    return jnp.where(y == 0, 0, x // jnp.where(y == 0, 1, y))


def _cdiv(x, y):
    """Rounds up, whatever the signs. Division by zero gives 0."""
    quotient = _div(x, y)
    return quotient + (x % y != 0).astype(quotient.dtype)


def _shift_left(x, count):
    """A count outside the type's width shifts every bit out."""
    inside = (count >= 0) & (count < 8 * x.dtype.itemsize)
    return jnp.where(inside, x << jnp.where(inside, count, 0), 0)


def _shift_right(x, count):
    """A count outside the type's width shifts every bit out."""
    last = 8 * x.dtype.itemsize - 1
    inside = (count >= 0) & (count <= last)
    return jnp.where(inside, x >> jnp.where(inside, count, 0), x >> last >> 1)


def _expm1(x):
    return jnp.tanh(x / 2) * (jnp.exp(x) + 1)


def _positions(shape, axis):
    return lax.broadcasted_iota(jnp.int32, shape, axis)


def _widen(x):
    """`x` as one of the two types in which a TPU reduces and shuffles."""
    return x.astype(jnp.float32 if jnp.issubdtype(x.dtype, jnp.floating) else jnp.int32)


def _reduce(reduction, x, axis=None):
    """`jnp.sum`, `jnp.max` or `jnp.min` of any type."""
    # Flipping the top bit orders unsigned words as signed ones.
    flips = x.dtype == jnp.uint32 and reduction is not jnp.sum
    wide = _widen(x) ^ -(2**31) if flips else _widen(x)
    result = reduction(wide, axis=axis, keepdims=axis is not None)
    return (result ^ -(2**31) if flips else result).astype(x.dtype)


def _arg_reduce(reduction, x, axis=None):
    """The first position of the `jnp.max` or `jnp.min`. A NaN comes before all else."""
    positions, count = 0, 1
    for along in range(x.ndim)[::-1] if axis is None else [axis]:
        positions += count * _positions(x.shape, along)
        count *= x.shape[along]
    best = _widen(x) == _widen(_reduce(reduction, x, axis))
    ranks = jnp.where(best, positions, count)
    ranks = jnp.where(jnp.isnan(_widen(x)), positions - count, ranks)
    return _reduce(jnp.min, ranks, axis) % count


def _scan(combine, x, axis):
    """Running totals, in a number of steps that grows as the axis's logarithm."""
    totals, distance = _widen(x), 1
    while distance < x.shape[axis]:
        further = combine(totals, pltpu.roll(totals, distance, axis))
        totals = jnp.where(_positions(x.shape, axis) >= distance, further, totals)
        distance *= 2
    return totals.astype(x.dtype)


def _prod(x, axis=None):
    wide = _widen(x)
    for along in range(x.ndim) if axis is None else [axis]:
        wide = _scan(jnp.multiply, wide, along)
        wide = lax.slice_in_dim(wide, x.shape[along] - 1, None, axis=along)
    return (wide.squeeze() if axis is None else wide).astype(x.dtype)


def _gather(x, positions, axis):
    """`jnp.take_along_axis`. A TPU gathers only along the last two axes."""
    if x.ndim == 1:
        return _gather(x[None], positions[None], 1)[0]
    if axis < x.ndim - 2:
        x, positions = x.swapaxes(axis, -2), positions.swapaxes(axis, -2)
        return _gather(x, positions, x.ndim - 2).swapaxes(axis, -2)
    others = tuple(other for other in range(x.ndim) if other != axis)
    numbers = lax.GatherDimensionNumbers((), (axis,), (axis,), others, others)
    indices = _widen(positions).reshape(*positions.shape, 1)
    taken = lax.gather(
        _widen(x), indices, numbers, (1,) * x.ndim, mode="promise_in_bounds"
    )
    return taken.astype(x.dtype)


def _flip(x, axis):
    return _gather(x, x.shape[axis] - 1 - _positions(x.shape, axis), axis)


def _roll(x, shift, axis, stride=None, stride_axis=None):
    """`pltpu.roll` for any shift and stride."""
    length = x.shape[axis]
    if stride is None:
        return pltpu.roll(_widen(x), shift % length, axis).astype(x.dtype)
    shifts = shift % length + stride % length * _positions(x.shape, stride_axis)
    return _gather(x, (_positions(x.shape, axis) - shifts) % length, axis)


def _ranges(shape, index):
    """A `pl.Slice` for each part of an index."""
    for length, part in zip(shape, index, strict=False):
        if isinstance(part, slice):
            yield pl.Slice.from_slice(part, length)
        else:
            yield part if isinstance(part, pl.Slice) else pl.ds(part, 1)


def _take(x, *index):
    """`x[index]`, with starts that may be traced, and with strides."""
    part = _widen(x)
    for axis, picked in enumerate(_ranges(x.shape, index)):
        if picked.stride > 1:
            shape = (*part.shape[:axis], picked.size, *part.shape[axis + 1 :])
            part = _gather(
                part, picked.start + picked.stride * _positions(shape, axis), axis
            )
        elif picked.is_dynamic_start:
            part = lax.slice_in_dim(
                _roll(part, -picked.start, axis), 0, picked.size, axis=axis
            )
        else:
            part = lax.slice_in_dim(
                part, picked.start, picked.start + picked.size, axis=axis
            )
    dropped = [n for n, at in enumerate(index) if not isinstance(at, slice | pl.Slice)]
    return part.squeeze(dropped).astype(x.dtype)


def _put(x, part, *index):
    """`x.at[index].set(part)`."""
    ranges = [*_ranges(x.shape, index)]
    part = _widen(part).reshape(
        *(picked.size for picked in ranges), *x.shape[len(index) :]
    )
    inside = True
    for axis, picked in enumerate(ranges):
        if picked.size == x.shape[axis]:
            continue
        distance = _positions(x.shape, axis) - picked.start
        inside &= (distance >= 0) & (distance < picked.size * picked.stride)
        if picked.stride > 1:
            inside &= distance % picked.stride == 0
        if picked.size > 1:
            shape = (*part.shape[:axis], x.shape[axis], *part.shape[axis + 1 :])
            source = (_positions(shape, axis) - picked.start) // picked.stride
            part = _gather(part, jnp.clip(source, 0, picked.size - 1), axis)
    return jnp.where(inside, part, _widen(x)).astype(x.dtype)


def _prng_seed(state_ref, *words):
    """The state is the key, then the next element's number, high word first."""
    for n, word in enumerate(words):
        state_ref[n] = jnp.asarray(word, jnp.uint32)


def _prng_skip(state_ref, count):
    low = state_ref[3] + jnp.uint32(count)
    state_ref[2] += (low < state_ref[3]).astype(jnp.uint32)
    state_ref[3] = low


def _prng_bits(state_ref, shape):
    """The stream of `jax.random.bits`, which `pltpu.prng_random_bits` does not give."""
    positions, count = 0, 1
    for axis in range(len(shape))[::-1]:
        positions += count * _positions(shape, axis)
        count *= shape[axis]
    low = state_ref[3] + positions.astype(jnp.uint32)
    high = state_ref[2] + (low < state_ref[3]).astype(jnp.uint32)
    keys = jnp.full(shape, state_ref[0]), jnp.full(shape, state_ref[1])
    _prng_skip(state_ref, count)
    left, right = threefry2x32_p.bind(*keys, high, low)
    return left ^ right
