#include "rules/causes/launch_limits.h"

#include <inttypes.h>

#include "common/abi.h"

#define UNKNOWN UINT64_MAX
#define WARP_SIZE 32
#define REGISTER_UNIT 256 /* a warp's registers are granted in blocks of this many */
#define WARP_GROUP 4      /* and a block's warps in groups of this many */
#define PORTABLE_CLUSTER 8
#define LARGEST_CLUSTER 16

static const char axes[] = "xyz";

static void broken_limit_destroy(struct broken_limit *broken)
{
    g_free(broken->clause);
    g_free(broken->detail);
    g_free(broken->fix);
    g_free(broken->fix_for_caller);
    g_free(broken);
}

/* Takes the texts. */
static struct broken_limit *add(GPtrArray *list, const char *name, uint64_t value, uint64_t limit,
                                char *clause, char *fix)
{
    struct broken_limit *broken = g_new(struct broken_limit, 1);
    *broken = (struct broken_limit){name, value, limit, clause, NULL, fix, NULL};
    g_ptr_array_add(list, broken);
    return broken;
}

static uint64_t multiply(uint64_t a, uint64_t b)
{
    uint64_t product = 0;
    return g_uint64_checked_mul(&product, a, b) ? product : UINT64_MAX;
}

static uint64_t volume(const uint64_t size[3])
{
    return multiply(multiply(size[0], size[1]), size[2]);
}

static void check_empty(const char *what, const uint64_t size[3], GPtrArray *list)
{
    for (size_t axis = 0; axis < 3; axis++) {
        if (size[axis] == 0) {
            struct broken_limit *broken = add(
                list, g_str_equal(what, "grid") ? "empty-grid" : "empty-block", 0, 1,
                g_strdup_printf("%s.%c = 0; every dimension must be at least 1", what, axes[axis]),
                g_strdup(EMPTY_LAUNCH_FIX));
            broken->fix_for_caller = g_strdup("an input is probably empty: check the sizes at this "
                                              "line, and skip the call if one is 0");
            return;
        }
    }
}

static void check_grid(const struct launch *launch, GPtrArray *list)
{
    for (size_t axis = 0; axis < 3; axis++) {
        uint64_t size = launch->grid[axis];
        uint64_t limit = field_number(launch->device, AXIS_KEYS(max_grid)[axis], UNKNOWN);
        if (size <= limit)
            continue;
        struct broken_limit *broken = add(
            list, "grid-size", size, limit,
            g_strdup_printf("grid.%c = %" PRIu64 "; the limit is %" PRIu64, axes[axis], size,
                            limit),
            g_strdup_printf("keep grid.%c at or below %" PRIu64
                            ": %slet each block loop over several pieces",
                            axes[axis], limit, axis ? "move that dimension to grid.x, or " : ""));
        broken->fix_for_caller =
            g_strdup_printf("the grid grows with a dimension of the input, most often the batch: "
                            "split that dimension into at least "
                            "%" PRIu64 " parts, and join the results",
                            (size - 1) / MAX(limit, 1) + 1);
        if (size > G_MAXINT32)
            broken->detail = g_strdup_printf(
                "as a signed int this size is %d, so its calculation may have overflowed",
                (int32_t)size);
    }
}

static void check_block(const struct launch *launch, GPtrArray *list)
{
    uint64_t threads = volume(launch->block);
    uint64_t limit = field_number(launch->device, FIELD_max_threads, UNKNOWN);
    if (threads > limit) {
        struct broken_limit *broken = add(
            list, "threads-per-block", threads, limit,
            g_strdup_printf("%" PRIu64 " threads per block; the limit is %" PRIu64, threads, limit),
            g_strdup_printf("keep block.x * block.y * block.z at or below %" PRIu64, limit));
        if (volume(launch->grid) <= limit && volume(launch->grid) % WARP_SIZE == 0)
            broken->detail = g_strdup(
                "the grid would make a legal block: are the two swapped in <<<grid, block>>>?");
        return;
    }
    for (size_t axis = 0; axis < 3; axis++) {
        limit = field_number(launch->device, AXIS_KEYS(max_block)[axis], UNKNOWN);
        if (launch->block[axis] > limit)
            add(list, "block-size", launch->block[axis], limit,
                g_strdup_printf("block.%c = %" PRIu64 "; the limit is %" PRIu64, axes[axis],
                                launch->block[axis], limit),
                g_strdup_printf("keep block.%c at or below %" PRIu64
                                ", and put the long side in block.x",
                                axes[axis], limit));
    }
}

static uint64_t round_up(uint64_t value, uint64_t unit)
{
    return (value + unit - 1) / unit * unit;
}

static uint64_t registers_granted(uint64_t registers, uint64_t threads)
{
    uint64_t warps = round_up(round_up(threads, WARP_SIZE) / WARP_SIZE, WARP_GROUP);
    return multiply(round_up(registers * WARP_SIZE, REGISTER_UNIT), warps);
}

static void add_registers(const struct launch *launch, uint64_t largest, uint64_t registers,
                          uint64_t available, GPtrArray *list)
{
    uint64_t threads = volume(launch->block);
    uint64_t plain = multiply(registers, threads);
    uint64_t needed = plain > available ? plain : registers_granted(registers, threads);
    struct broken_limit *broken = add(
        list, "registers", needed, available,
        g_strdup_printf("%" PRIu64 " threads of %" PRIu64 " registers each, which needs %" PRIu64
                        " registers per block; the limit is %" PRIu64,
                        threads, registers, needed, available),
        g_strdup_printf("use at most %" PRIu64
                        " threads per block, or declare the kernel __launch_bounds__(%" PRIu64
                        ") so that it is compiled to fit",
                        largest, threads));
    broken->detail = g_strdup_printf(
        "%sthis kernel's largest legal block is %" PRIu64 " threads; GPU memory plays no part",
        plain > available ? "" : "registers are granted in blocks, so the need is rounded up; ",
        largest);
}

/* The driver gives one limit for a kernel: the lower of its bounds and what its registers allow. */
static void check_kernel_threads(const struct launch *launch, GPtrArray *list)
{
    uint64_t threads = volume(launch->block);
    uint64_t largest = field_number(launch->kernel, FIELD_kernel_max_threads, UNKNOWN);
    uint64_t registers = field_number(launch->kernel, FIELD_kernel_registers, 0);
    uint64_t available = field_number(launch->device, FIELD_max_registers, UNKNOWN);
    if (threads <= largest || threads > field_number(launch->device, FIELD_max_threads, UNKNOWN))
        return;
    if (launch->result == STATUS_OUT_OF_RESOURCES &&
        registers_granted(registers, threads) > available)
        add_registers(launch, largest, registers, available, list);
    else
        add(list, "launch-bounds", threads, largest,
            g_strdup_printf("%" PRIu64 " threads per block; its __launch_bounds__ allows %" PRIu64,
                            threads, largest),
            g_strdup_printf("use at most %" PRIu64
                            " threads per block, or raise the kernel's __launch_bounds__",
                            largest));
}

static char *describe_opt_in(enum launch_api api, uint64_t bytes)
{
    switch (api) {
    case LAUNCH_BY_CUPY:
        return g_strdup_printf("set kernel.max_dynamic_shared_size_bytes = %" PRIu64, bytes);
    case LAUNCH_BY_PYCUDA:
        return g_strdup_printf("call "
                               "kernel.set_attribute(pycuda.driver.function_attribute.MAX_DYNAMIC_"
                               "SHARED_SIZE_BYTES, %" PRIu64 ")",
                               bytes);
    case LAUNCH_BY_DRIVER:
    case LAUNCH_BY_NUMBA:
        return g_strdup_printf("call cuFuncSetAttribute(kernel, "
                               "CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, %" PRIu64 ")",
                               bytes);
    default:
        return g_strdup_printf("call cudaFuncSetAttribute(kernel, "
                               "cudaFuncAttributeMaxDynamicSharedMemorySize, %" PRIu64 ")",
                               bytes);
    }
}

/* Numba's users have no handle of their kernel at hand, so less memory is their easier way. */
static char *fix_for_opt_in(const struct launch *launch, uint64_t granted, uint64_t most)
{
    g_autofree char *opt_in = describe_opt_in(launch->api, launch->shared);
    if (launch->api == LAUNCH_BY_NUMBA)
        return g_strdup_printf("ask for at most %" PRIu64
                               " bytes in kernel[grid, block, stream, bytes]; or, with the "
                               "driver's handle of the compiled kernel, %s",
                               granted, opt_in);
    return g_strdup_printf("before the launch, %s; this GPU then allows up to %" PRIu64 " bytes",
                           opt_in, most);
}

static void check_shared(const struct launch *launch, GPtrArray *list)
{
    uint64_t fixed = field_number(launch->kernel, FIELD_kernel_static_shared, 0);
    uint64_t total = launch->shared > UINT64_MAX - fixed ? UINT64_MAX : launch->shared + fixed;
    uint64_t usual = field_number(launch->device, FIELD_max_shared, UNKNOWN);
    uint64_t most = MAX(field_number(launch->device, FIELD_max_shared_opt_in, 0), usual);
    uint64_t granted = field_number(launch->kernel, FIELD_kernel_max_dynamic_shared, UNKNOWN);
    struct broken_limit *broken = NULL;
    if (total > most) {
        broken = add(
            list, "shared-memory", total, most,
            g_strdup_printf("%" PRIu64 " bytes of shared memory; the limit is %" PRIu64
                            ", even with the opt-in",
                            total, most),
            g_strdup_printf("use at most %" PRIu64
                            " bytes of shared memory per block, with smaller tiles or fewer stages",
                            most));
    } else if (launch->shared > granted) {
        bool has_opted = granted + fixed != usual;
        broken = add(
            list, "shared-memory-opt-in", total, granted + fixed,
            has_opted
                ? g_strdup_printf("%" PRIu64
                                  " bytes of dynamic shared memory; it opted in to only %" PRIu64,
                                  launch->shared, granted)
                : g_strdup_printf(
                      "%" PRIu64 " bytes of shared memory; without an opt-in the limit is %" PRIu64,
                      total, usual),
            fix_for_opt_in(launch, granted, most));
    }
    if (broken && fixed)
        broken->detail = g_strdup_printf(
            "%" PRIu64 " bytes are dynamic, and the kernel declares %" PRIu64 " more",
            launch->shared, fixed);
}

static void check_cluster_shape(const struct launch *launch, const uint64_t cluster[3],
                                GPtrArray *list)
{
    uint64_t blocks = volume(cluster);
    bool may_be_large = field_number(launch->kernel, FIELD_kernel_large_clusters, 0);
    uint64_t limit = may_be_large ? LARGEST_CLUSTER : PORTABLE_CLUSTER;
    const char *or_allow =
        launch->api == LAUNCH_BY_RUNTIME
            ? ", or set cudaFuncAttributeNonPortableClusterSizeAllowed on the kernel"
            : ", or set CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED on the kernel";
    if (blocks > limit && launch->kernel)
        add(list, "cluster-size", blocks, limit,
            g_strdup_printf("clusters of %" PRIu64 " blocks; the %slimit is %" PRIu64, blocks,
                            may_be_large ? "" : "portable ", limit),
            g_strdup_printf("use at most %" PRIu64 " blocks per cluster%s", limit,
                            blocks > LARGEST_CLUSTER ? "" : or_allow));
    for (size_t axis = 0; axis < 3; axis++) {
        if (launch->grid[axis] % cluster[axis])
            add(list, "cluster-grid", launch->grid[axis], cluster[axis],
                g_strdup_printf("grid.%c = %" PRIu64
                                ", which is not a multiple of its cluster size %" PRIu64,
                                axes[axis], launch->grid[axis], cluster[axis]),
                g_strdup_printf("round grid.%c up to %" PRIu64, axes[axis],
                                round_up(launch->grid[axis], cluster[axis])));
    }
}

static void check_cluster(const struct launch *launch, GPtrArray *list)
{
    uint64_t compiled[3];
    for (size_t axis = 0; axis < 3; axis++)
        compiled[axis] = field_number(launch->kernel, AXIS_KEYS(kernel_cluster)[axis], 0);
    const uint64_t *given = launch->cluster;
    if (volume(given) > 1 && field_number(launch->device, FIELD_cluster_launch, 1) == 0)
        add(list, "cluster-support", volume(given), 1,
            g_strdup_printf("clusters of %" PRIu64 " blocks, on a GPU that has no clusters",
                            volume(given)),
            g_strdup("launch without clusters, or on a GPU of compute capability 9.0 or later"));
    else if (volume(given) && volume(compiled) && memcmp(given, compiled, sizeof compiled) != 0)
        add(list, "cluster-dims", volume(given), volume(compiled),
            g_strdup_printf("cluster (%" PRIu64 ",%" PRIu64 ",%" PRIu64
                            "); it was compiled for (%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")",
                            given[0], given[1], given[2], compiled[0], compiled[1], compiled[2]),
            g_strdup("give the launch the kernel's __cluster_dims__, or no cluster size at all"));
    else if (volume(given) || volume(compiled))
        check_cluster_shape(launch, volume(given) ? given : compiled, list);
    else if (field_number(launch->kernel, FIELD_kernel_needs_cluster, 0))
        add(list, "cluster-missing", 0, 1, g_strdup("no cluster size; it needs one"),
            g_strdup(
                launch->api == LAUNCH_BY_RUNTIME
                    ? "launch it with cudaLaunchKernelEx and a cudaLaunchAttributeClusterDimension"
                    : "launch it with cuLaunchKernelEx and a "
                      "CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION"));
}

static void check_cooperative(const struct launch *launch, GPtrArray *list)
{
    uint64_t resident = field_number(launch->kernel, FIELD_resident_blocks, UNKNOWN);
    uint64_t multiprocessors = field_number(launch->device, FIELD_multiprocessors, UNKNOWN);
    uint64_t limit = multiply(resident, multiprocessors);
    uint64_t blocks = volume(launch->grid);
    if (launch->result != STATUS_COOPERATIVE_TOO_LARGE || blocks <= limit || resident == 0)
        return;
    struct broken_limit *broken =
        add(list, "cooperative-size", blocks, limit,
            g_strdup_printf("%" PRIu64 " cooperative blocks; only %" PRIu64 " can run at once",
                            blocks, limit),
            g_strdup_printf("launch at most %" PRIu64
                            " blocks, as cudaOccupancyMaxActiveBlocksPerMultiprocessor works out, "
                            "and loop over the rest",
                            limit));
    broken->detail = g_strdup_printf("%" PRIu64 " block%s on each of %" PRIu64 " multiprocessors",
                                     resident, resident == 1 ? " fits" : "s fit", multiprocessors);
}

GPtrArray *launch_broken_limits(const struct launch *launch)
{
    GPtrArray *list = LIST_OWNING(broken_limit_destroy);
    check_empty("grid", launch->grid, list);
    check_empty("block", launch->block, list);
    check_block(launch, list);
    check_grid(launch, list);
    check_kernel_threads(launch, list);
    check_shared(launch, list);
    check_cluster(launch, list);
    check_cooperative(launch, list);
    return list;
}
