#include "cuda/releases.h"

#include <string.h>

#include "common/tensorrt_abi.h"
#include "cuda/products.h"
#include "support/lists.h"

#define ONLY(major, minor) \
    { \
        RELEASE(major, minor), RELEASE(major, minor) \
    }
#define FROM(major, minor, last_major) \
    { \
        RELEASE(major, minor), RELEASE(last_major, ANY_MINOR) \
    }

/* From CUDA 11 on, a major version's first driver also runs its later minor versions. */
static const struct release releases[] = {
    {ONLY(9, 0), "384.81", 30, 70},
    {ONLY(9, 1), "390.46", 30, 72},
    {ONLY(9, 2), "396.26", 30, 72},
    {ONLY(10, 0), "410.48", 30, 75},
    {ONLY(10, 1), "418.39", 30, 75},
    {ONLY(10, 2), "440.33", 30, 75},
    {ONLY(11, 0), "450.36.06", 35, 80},
    {{RELEASE(11, 1), RELEASE(11, 3)}, "450.80.02", 35, 86},
    {{RELEASE(11, 4), RELEASE(11, 7)}, "450.80.02", 35, 87},
    {ONLY(11, 8), "450.80.02", 35, 90},
    {{RELEASE(12, 0), RELEASE(12, 6)}, "525.60.13", 50, 90},
    {ONLY(12, 8), "525.60.13", 50, 120},
    {ONLY(12, 9), "525.60.13", 50, 121},
    {{RELEASE(13, 0), RELEASE(13, 5)}, "580.65.06", 75, 121},
};

/* `product` is its key, so that one row covers libcublas and libcublasLt. */
static const struct {
    const char *product;
    const char *version;
    struct release_span span;
} sonames[] = {
    {"cudart", "11.0", FROM(11, 0, 11)},
    {"cudart", "12", FROM(12, 0, 12)},
    {"cudart", "13", FROM(13, 0, 13)},
    {"cublas", "10", {RELEASE(10, 1), RELEASE(10, 2)}},
    {"cublas", "11", FROM(11, 0, 11)},
    {"cublas", "12", FROM(12, 0, 12)},
    {"cublas", "13", FROM(13, 0, 13)},
    {"cufft", "10", FROM(10, 1, 11)},
    {"cufft", "11", FROM(12, 0, 12)},
    {"cufft", "12", FROM(13, 0, 13)},
    {"curand", "10", FROM(10, 1, 13)},
    {"cusolver", "10", {RELEASE(10, 1), RELEASE(11, 0)}},
    {"cusolver", "11", FROM(11, 1, 12)},
    {"cusolver", "12", FROM(13, 0, 13)},
    {"cusparse", "10", {RELEASE(10, 1), RELEASE(10, 2)}},
    {"cusparse", "11", FROM(11, 0, 11)},
    {"cusparse", "12", FROM(12, 0, 13)},
    {"npp", "10", {RELEASE(10, 1), RELEASE(10, 2)}},
    {"npp", "11", FROM(11, 0, 11)},
    {"npp", "12", FROM(12, 0, 12)},
    {"npp", "13", FROM(13, 0, 13)},
    {"nvjpeg", "10", {RELEASE(10, 1), RELEASE(10, 2)}},
    {"nvjpeg", "11", FROM(11, 0, 11)},
    {"nvjpeg", "12", FROM(12, 0, 12)},
    {"nvjpeg", "13", FROM(13, 0, 13)},
    {"nvrtc", "11.2", FROM(11, 2, 11)},
    {"nvrtc", "12", FROM(12, 0, 12)},
    {"nvrtc", "13", FROM(13, 0, 13)},
    {"nvjitlink", "12", FROM(12, 0, 12)},
    {"nvjitlink", "13", FROM(13, 0, 13)},
    {"cupti", "12", FROM(12, 0, 12)},
    {"cupti", "13", FROM(13, 0, 13)},
    {"cudnn", "7", {RELEASE(9, 0), RELEASE(10, 2)}},
    {"cudnn", "8", FROM(10, 1, 12)},
    {"cudnn", "9", FROM(11, 0, 13)},
    {"tensorrt", "7", {RELEASE(9, 0), RELEASE(11, 2)}},
    {"tensorrt", "8", FROM(10, 2, 12)},
    {"tensorrt", "9", FROM(11, 0, 12)},
    {"tensorrt", "10", FROM(11, 0, 13)},
    {"tensorrt", "11", FROM(12, 0, 13)},
    {"cutensor", "1", FROM(10, 1, 12)},
    {"cutensor", "2", FROM(11, 0, 13)},
};

/* These have kept their names, so that a name tells no release from another. */
static const struct {
    const char *soname;
    struct release_span span;
} lasting_sonames[] = {
    {"libnccl.so.2", FROM(9, 0, 13)},
    {"libcusparseLt.so.0", FROM(11, 0, 13)},
    {"libcufile.so.0", FROM(11, 4, 13)},
    {"libcufile_rdma.so.1", FROM(11, 4, 13)},
    {"libnvToolsExt.so.1", {RELEASE(9, 0), RELEASE(12, 8)}},
    {"libnvvm.so.4", FROM(11, 2, 13)},
};

/* Every architecture that nvcc has had since CUDA 9. */
static const struct {
    unsigned capability;
    struct release_span span;
} architectures[] = {
    {30, {RELEASE(9, 0), RELEASE(10, 2)}},
    {32, {RELEASE(9, 0), RELEASE(10, 2)}},
    {35, {RELEASE(9, 0), RELEASE(11, 8)}},
    {37, {RELEASE(9, 0), RELEASE(11, 8)}},
    {50, {RELEASE(9, 0), RELEASE(12, 9)}},
    {52, {RELEASE(9, 0), RELEASE(12, 9)}},
    {53, {RELEASE(9, 0), RELEASE(12, 9)}},
    {60, {RELEASE(9, 0), RELEASE(12, 9)}},
    {61, {RELEASE(9, 0), RELEASE(12, 9)}},
    {62, {RELEASE(9, 0), RELEASE(12, 9)}},
    {70, {RELEASE(9, 0), RELEASE(12, 9)}},
    {72, {RELEASE(9, 1), RELEASE(12, 9)}},
    {75, FROM(10, 0, 13)},
    {80, FROM(11, 0, 13)},
    {86, FROM(11, 1, 13)},
    {87, FROM(11, 4, 13)},
    {88, FROM(13, 0, 13)},
    {89, FROM(11, 8, 13)},
    {90, FROM(11, 8, 13)},
    {100, FROM(12, 8, 13)},
    {101, {RELEASE(12, 8), RELEASE(12, 9)}},
    {103, FROM(12, 9, 13)},
    {107, FROM(13, 4, 13)},
    {110, FROM(13, 0, 13)},
    {120, FROM(12, 8, 13)},
    {121, FROM(12, 9, 13)},
};

const struct release *release_find(unsigned release)
{
    for (size_t i = 0; i < G_N_ELEMENTS(releases); i++) {
        if (release_span_has(releases[i].span, release))
            return &releases[i];
    }
    return NULL;
}

unsigned release_newest_in(struct release_span span)
{
    unsigned newest = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(releases); i++) {
        if (releases[i].span.first <= span.last)
            newest = MIN(releases[i].span.last, span.last);
    }
    return MAX(newest, span.first);
}

struct release_span release_span_of_major(unsigned major)
{
    return (struct release_span)FROM(major, 0, major);
}

bool release_span_has(struct release_span span, unsigned release)
{
    return release >= span.first && release <= span.last;
}

int version_compare(const char *a, const char *b)
{
    while (g_ascii_isdigit(*a) || g_ascii_isdigit(*b)) {
        guint64 left = g_ascii_strtoull(a, (char **)&a, 10);
        guint64 right = g_ascii_strtoull(b, (char **)&b, 10);
        if (left != right)
            return left < right ? -1 : 1;
        a += *a == '.';
        b += *b == '.';
    }
    return 0;
}

unsigned release_major_of_driver(const char *driver_version)
{
    unsigned major = 0;
    for (size_t i = 0; i < G_N_ELEMENTS(releases); i++) {
        if (version_compare(driver_version, releases[i].oldest_driver) >= 0)
            major = RELEASE_MAJOR(releases[i].span.first);
    }
    return major;
}

struct release_span release_span_of_soname(const char *soname)
{
    const struct product *product = product_of(soname);
    const char *version = soname_version(soname);
    for (size_t i = 0; i < G_N_ELEMENTS(lasting_sonames); i++) {
        if (sonames_share_stem(lasting_sonames[i].soname, soname) &&
            g_str_equal(soname_version(lasting_sonames[i].soname), version))
            return lasting_sonames[i].span;
    }
    /* Unlike NVRTC itself, they get a new name with every release. */
    bool is_builtins = sonames_share_stem(soname, "libnvrtc-builtins.so");
    for (size_t i = 0; product && !is_builtins && i < G_N_ELEMENTS(sonames); i++) {
        if (g_str_equal(sonames[i].product, product->key) &&
            g_str_equal(sonames[i].version, version))
            return sonames[i].span;
    }
    /* Up to 10.0 every library bore its release's number, and a few still do. */
    struct cuda_library_name name = cuda_library_identify(soname);
    unsigned release = RELEASE(name.major, name.minor);
    bool bears_release = product && product->is_in_toolkit &&
                         strchr(version, '.') == strrchr(version, '.') && strchr(version, '.') &&
                         name.minor < ANY_MINOR && release_find(release) &&
                         (release <= RELEASE(10, 0) || product->bears_release);
    return bears_release ? (struct release_span){release, release} : (struct release_span){0};
}

const char *soname_version_in_release(const struct product *product, unsigned release)
{
    for (size_t i = 0; i < G_N_ELEMENTS(sonames); i++) {
        if (g_str_equal(sonames[i].product, product->key) &&
            release_span_has(sonames[i].span, release))
            return sonames[i].version;
    }
    if (product->bears_release && (release == RELEASE(10, 1) || release == RELEASE(10, 2)))
        return release == RELEASE(10, 1) ? "10.1" : "10.2";
    return NULL;
}

unsigned release_newest_gcc(unsigned release)
{
    static const unsigned since[][2] = {
        {RELEASE(13, 4), 16}, {RELEASE(13, 0), 15}, {RELEASE(12, 8), 14},
        {RELEASE(12, 4), 13}, {RELEASE(12, 0), 12}, {RELEASE(11, 4), 11},
        {RELEASE(11, 1), 10}, {RELEASE(11, 0), 9},  {RELEASE(10, 1), 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(since); i++) {
        if (release >= since[i][0])
            return since[i][1];
    }
    return 0;
}

struct release_span release_span_of_architecture(unsigned capability, char suffix)
{
    struct release_span span = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(architectures); i++) {
        if (architectures[i].capability == capability)
            span = architectures[i].span;
    }
    if (suffix && span.first)
        span.first = MAX(span.first, suffix == 'f' ? RELEASE(12, 9) : RELEASE(12, 0));
    return span;
}

void release_span_narrow(struct release_span *span, struct release_span other)
{
    struct release_span shared = {MAX(span->first, other.first),
                                  span->last ? MIN(span->last, other.last) : other.last};
    if (other.last && shared.first <= shared.last)
        *span = shared;
}

char *release_span_describe(struct release_span span)
{
    GString *text = g_string_new(NULL);
    bool is_open = RELEASE_MINOR(span.last) == ANY_MINOR;
    g_string_printf(text, "%u", RELEASE_MAJOR(span.first));
    if (!is_open || RELEASE_MINOR(span.first))
        g_string_append_printf(text, ".%u", RELEASE_MINOR(span.first));
    if (!is_open && span.last != span.first)
        g_string_append_printf(text, " to %u.%u", RELEASE_MAJOR(span.last),
                               RELEASE_MINOR(span.last));
    else if (is_open &&
             (RELEASE_MINOR(span.first) || RELEASE_MAJOR(span.last) != RELEASE_MAJOR(span.first)))
        g_string_append_printf(text, " to %u.x", RELEASE_MAJOR(span.last));
    return g_string_free(text, FALSE);
}

struct release_span span_of_sonames(const GPtrArray *names)
{
    struct release_span span = {0};
    /* The runtime's word comes first, should they disagree. */
    FOR_EACH(const char *, soname, names) {
        if (cuda_library_identify(soname).library == CUDA_LIBRARY_RUNTIME)
            release_span_narrow(&span, release_span_of_soname(soname));
    }
    FOR_EACH(const char *, soname, names)
        release_span_narrow(&span, release_span_of_soname(soname));
    return span;
}

bool versions_may_agree(const char *a, const char *b)
{
    g_autofree char *left = g_strconcat(a, ".", NULL);
    g_autofree char *right = g_strconcat(b, ".", NULL);
    return g_str_has_prefix(left, right) || g_str_has_prefix(right, left);
}

bool versions_agree(const char *a, const char *b)
{
    return g_str_equal(a, b) || (versions_may_agree(a, b) && strchr(a, '.') && strchr(b, '.'));
}

char *tensorrt_version_text(uint64_t version)
{
    uint64_t unit = version >= TENSORRT_10 ? 10000 : 1000;
    return g_strdup_printf("%u.%u.%u", (unsigned)(version / unit), (unsigned)(version % unit / 100),
                           (unsigned)(version % 100));
}
