#include "cuda/packages.h"

#include "cuda/products.h"
#include "cuda/releases.h"
#include "support/text.h"

/* A row ends with its last member that is not zero. */
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"

#define FIRST_WITH_WHEELS RELEASE(11, 7)
#define FIRST_WITHOUT_SUFFIX RELEASE(13, 0)

/* These have one name for every CUDA, and apt would take the build for the newest. apt drops a *
 * at the end of a version's pattern, so ? stands for the minor version. */
#define PINNED(name) "'" name "{own}=*+cuda{cuda}.?'"
/* apt does not carry a pin over to what a package depends on. */
#define WITH_NVINFER(name) PINNED("libnvinfer") " " PINNED(name)
#define WHEEL(name) "'" name "-cu{cuda}=={own}.*'"

/* In a name, {own} is the soname's major version, and {cuda} is CUDA's. */
struct naming {
    const char *start; /* a pattern for a soname, or for a development package */
    const char *name;  /* NULL if there is no package */
    unsigned before;   /* the first release that the row is not for, or 0 */
    const char *last_python;
};

/* For the products outside the toolkit. The first row that fits counts. */
static const struct naming debs[] = {
    {"libcudnn\\w*\\.so\\.[78]", PINNED("libcudnn")},
    {"libcudnn", "libcudnn{own}-cuda-{cuda}"},
    {"libnccl", PINNED("libnccl")},
    {"libnv\\w+\\.so\\.9", NULL}, /* TensorRT 9 came as an archive */
    {"libnvinfer\\.", PINNED("libnvinfer")},
    {"libnvinfer_plugin", WITH_NVINFER("libnvinfer-plugin")},
    {"libnvonnxparser", WITH_NVINFER("libnvonnxparsers")},
    {"libnvparsers\\.so\\.[78]", WITH_NVINFER("libnvparsers")},
    {"libnvinfer_(lean|dispatch|vc_plugin)", NULL, RELEASE(11, 0)},
    {"libnvinfer_lean", PINNED("libnvinfer-lean")},
    {"libnvinfer_dispatch", PINNED("libnvinfer-dispatch")},
    {"libnvinfer_vc_plugin", PINNED("libnvinfer-vc-plugin")},
    {"libcutensor\\w*\\.so\\.1", "libcutensor1"},
    {"libcutensor", "libcutensor{own}", RELEASE(12, 0)},
    {"libcutensor", "libcutensor{own}-cuda-{cuda}"},
    {"libcusparseLt", "libcusparselt{own}", RELEASE(12, 0)},
    {"libcusparseLt", "libcusparselt{own}-cuda-{cuda}"},
};

/* The same, and the parts of the toolkit that break its rule. */
static const struct naming wheels[] = {
    {"libcudnn", WHEEL("nvidia-cudnn")},
    {"libnccl", WHEEL("nvidia-nccl")},
    {"libnv(infer|infer_plugin|onnxparser|parsers)\\.so\\.8", "tensorrt==8.5.3.1", RELEASE(12, 0),
     "3.10"},
    {"libnv(infer|infer_plugin|onnxparser|parsers)\\.so\\.8", "tensorrt==8.6.1.post1", 0, "3.11"},
    {"libnv(infer|infer_plugin|onnxparser)\\.so\\.1\\d", WHEEL("tensorrt")},
    {"libnvinfer_lean\\.so\\.1\\d", WHEEL("tensorrt-lean")},
    {"libnvinfer_dispatch\\.so\\.1\\d", WHEEL("tensorrt-dispatch")},
    {"libcutensor", WHEEL("cutensor")},
    {"libcusparseLt|libcufile", NULL, RELEASE(12, 0)},
    {"libcusparseLt", WHEEL("nvidia-cusparselt")},
    {"libcufile", "nvidia-cufile-cu{cuda}", FIRST_WITHOUT_SUFFIX},
    {"libcufile", "'nvidia-cufile==1.*'"},
    {"libnvvm", NULL, FIRST_WITHOUT_SUFFIX},
    {"libnvvm", "'nvidia-nvvm=={cuda}.*'"},
};

/* The development packages that say which CUDA they are for. */
static const struct naming development_debs[] = {
    {"libcudnn-dev", "'libcudnn8=*+cuda{cuda}.?' 'libcudnn8-dev=*+cuda{cuda}.?'", RELEASE(11, 0)},
    {"libcudnn-dev", "libcudnn9-dev-cuda-{cuda}"},
    {"libnccl-dev", "'libnccl2=*+cuda{cuda}.?' 'libnccl-dev=*+cuda{cuda}.?'"},
    {"libcutensor-dev", "libcutensor-dev", RELEASE(12, 0)},
    {"libcusparselt-dev", "libcusparselt-dev", RELEASE(12, 0)},
    {"libcutensor-dev", "libcutensor2-dev-cuda-{cuda}"},
    {"libcusparselt-dev", "libcusparselt0-dev-cuda-{cuda}"},
};

/* The parts of the toolkit that had another name in some releases. */
static const struct {
    const char *parts; /* a pattern */
    struct release_span span;
    const char *name;
} other_names[] = {
    {"cuda-(cupti|nvtx)", {0, RELEASE(9, 2)}, "cuda-command-line-tools"},
    {"lib[a-z]+|cuda-(cudart|nvrtc)", {0, RELEASE(10, 2)}, "cuda-libraries"},
    {".*-dev", {0, RELEASE(10, 2)}, "cuda-toolkit"},
    {"cuda-cccl", {0, RELEASE(11, 4)}, "cuda-toolkit"},
    {"cuda-cccl", {RELEASE(13, 3), G_MAXUINT}, "cccl"},
    {"cuda-profiler-api", {0, RELEASE(11, 7)}, "cuda-toolkit"},
    {"cuda-nvvm", {0, RELEASE(12, 1)}, "cuda-nvcc"},
    {"cuda-nvvm", {RELEASE(13, 0), G_MAXUINT}, "libnvvm"},
};

static const struct naming *find_naming(const struct naming *rows, size_t count, const char *name,
                                        unsigned release)
{
    for (const struct naming *row = rows; row < rows + count; row++) {
        g_autofree char *start = g_strconcat("^(?:", row->start, ")", NULL);
        if ((!row->before || release < row->before) && text_matches(name, start, G_REGEX_RAW))
            return row;
    }
    return NULL;
}

static char *replace_number(const char *name, const char *mark, unsigned number)
{
    g_autofree char *digits = g_strdup_printf("%u", number);
    GString *text = g_string_new(name);
    g_string_replace(text, mark, digits, 0);
    return g_string_free(text, FALSE);
}

static char *fill_in(const struct naming *row, const char *soname, unsigned release)
{
    if (!row || !row->name)
        return NULL;
    g_autofree char *name = replace_number(row->name, "{cuda}", RELEASE_MAJOR(release));
    return replace_number(name, "{own}", cuda_library_identify(soname).major);
}

char *package_deb_of_part(const char *part, unsigned release)
{
    const char *name = part;
    for (size_t i = 0; name == part && i < G_N_ELEMENTS(other_names); i++) {
        g_autofree char *whole = g_strconcat("^(?:", other_names[i].parts, ")$", NULL);
        if (release_span_has(other_names[i].span, release) &&
            text_matches(part, whole, G_REGEX_RAW))
            name = other_names[i].name;
    }
    return g_strdup_printf("%s-%u-%u", name, RELEASE_MAJOR(release), RELEASE_MINOR(release));
}

char *package_deb_for_building(const char *package, unsigned release)
{
    const struct naming *row =
        find_naming(development_debs, G_N_ELEMENTS(development_debs), package, release);
    return fill_in(row, package, release) ?: g_strdup(package);
}

char *package_deb_of_soname(const char *soname, unsigned release)
{
    const struct product *product = product_of(soname);
    if (product && product->is_in_toolkit)
        return package_deb_of_part(product->deb, release);
    return fill_in(find_naming(debs, G_N_ELEMENTS(debs), soname, release), soname, release);
}

/* `span` is the soname's. pip takes the last release of a major version, which may not have it. */
static char *toolkit_wheel(const char *name, const char *soname, struct release_span span)
{
    unsigned major = RELEASE_MAJOR(span.last);
    bool has_suffix = span.last < FIRST_WITHOUT_SUFFIX;
    g_autofree char *whole = has_suffix ? g_strdup_printf("%s-cu%u", name, major) : g_strdup(name);
    if (RELEASE_MINOR(span.last) != ANY_MINOR)
        return g_strdup_printf("'%s==%u.%u.*'", whole, major, RELEASE_MINOR(span.last));
    return has_suffix ? g_steal_pointer(&whole)
                      : g_strdup_printf("'%s==%u.*'", whole, cuda_library_identify(soname).major);
}

char *package_wheel_of_soname(const char *soname, unsigned release)
{
    const struct product *product = product_of(soname);
    struct release_span span = release_span_of_soname(soname);
    release_span_narrow(&span, release_span_of_major(RELEASE_MAJOR(release)));
    if (!product || span.last < FIRST_WITH_WHEELS)
        return NULL;
    const struct naming *row = find_naming(wheels, G_N_ELEMENTS(wheels), soname, release);
    return row || !product->wheel ? fill_in(row, soname, release)
                                  : toolkit_wheel(product->wheel, soname, span);
}

const char *package_last_python(const char *soname, unsigned release)
{
    const struct naming *row = find_naming(wheels, G_N_ELEMENTS(wheels), soname, release);
    return row ? row->last_python : NULL;
}

const char *driver_capability_of(const char *soname)
{
    static const char *const capabilities[][2] = {
        {"^lib(cuda|nvidia-(ptxjitcompiler|nvvm|opencl))\\.so", "compute"},
        {"^libnvidia-ml\\.so", "utility"},
        {"^lib(nvcuvid|nvidia-(encode|opticalflow))\\.so", "video"},
        {"^libnvoptix\\.so", "graphics"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(capabilities); i++) {
        if (text_matches(soname, capabilities[i][0], G_REGEX_RAW))
            return capabilities[i][1];
    }
    return NULL;
}
