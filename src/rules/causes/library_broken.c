#include "rules/causes/library_broken.h"

#include "common/path.h"
#include "cuda/products.h"
#include "support/text.h"
#include "system/elf_file.h"

/* Only a Jetson has the first two. Arm servers use the last too, but for later releases, and
 * nothing mounts those. */
#define MOUNTED_BY_JETPACK \
    "/aarch64-linux-gnu/(tegra(-egl)?|nvidia)/|/cuda-10\\.\\d/targets/aarch64-linux/|" \
    "/aarch64-linux-gnu/lib((nv(infer|onnxparser|parsers)|cudnn)\\w*\\.so\\.[5-8]|" \
    "cublas(Lt)?\\.so\\.10|myelin\\.so\\.1)\\b"

/* The loader's "file too short" does not tell an empty file from one of a few bytes. */
static bool is_jetson_placeholder(const struct field_list *problem, const char *file)
{
    const char *status = field_text(problem, FIELD_status, "");
    bool may_be_empty =
        g_str_equal(status, "empty") ||
        (g_str_equal(status, "truncated") && field_number(problem, FIELD_unexamined, 0));
    bool is_of_jetpack = g_str_equal(field_text(problem, FIELD_detail, ""), "jetson") &&
                         product_of(file) &&
                         text_matches(file, "^/(usr/)?lib/|^/usr/local/cuda", G_REGEX_RAW);
    return may_be_empty && (is_of_jetpack || text_matches(file, MOUNTED_BY_JETPACK, G_REGEX_RAW));
}

static struct finding *create_placeholder(const char *file, enum severity severity)
{
    const struct product *product = product_of(file);
    bool is_driver = !product || g_str_equal(product->key, "driver");
    struct finding *finding = finding_create(
        &rule_library_broken, severity,
        "%s is a Jetson image's empty placeholder, which the host's file did not cover", file);
    finding->confidence = CONFIDENCE_LIKELY;
    finding_add_evidence(
        finding, "jetson",
        "NVIDIA's container runtime mounts the host's file over it, if "
        "/etc/nvidia-container-runtime/host-files-for-container.d lists that file");
    finding_add_fix(finding,
                    "start the container with --runtime nvidia; for docker build, make nvidia the "
                    "default-runtime in /etc/docker/daemon.json");
    finding_add_fix(finding,
                    "install %s on the host (apt install nvidia-jetpack), and use an image for the "
                    "host's release, which /etc/nv_tegra_release gives",
                    is_driver ? "JetPack" : product->name);
    if (!is_driver)
        finding_add_fix(finding,
                        "from JetPack 5 on, the host gives only the driver: use an image that has "
                        "%s in it",
                        product->name);
    return finding;
}

struct finding *finding_for_broken(const struct library_context *context,
                                   const struct field_list *problem)
{
    const char *name = path_file_name(field_text(problem, FIELD_name, "?"));
    const char *file = field_text(problem, FIELD_file, name);
    const char *status = field_text(problem, FIELD_status, "");
    const char *entry = field_text(problem, FIELD_entry, NULL);
    bool is_placeholder = is_jetson_placeholder(problem, file);
    struct finding *finding = is_placeholder
                                  ? create_placeholder(file, context->severity)
                                  : finding_create(&rule_library_broken, context->severity, "%s %s",
                                                   file, elf_status_phrase(status));
    finding_add_text(finding, "library", name);
    finding_add_text(finding, "status", status);
    finding_add_evidence(finding, "needed", "by %s",
                         field_text(problem, FIELD_needed_by, "the program"));
    if (field_bytes(problem, FIELD_chosen_by))
        finding_add_evidence(finding, "found", "through %s",
                             field_text(problem, FIELD_chosen_by, ""));
    if (g_str_equal(status, "wrong-machine") || g_str_equal(status, "dangling"))
        finding_add_evidence(
            finding, "loader",
            "it passes over this file, and then says \"No such file or directory\"");

    const struct field_list *copy = installed_copy(context, problem, name);
    bool is_foreign = g_str_has_prefix(status, "wrong-");
    g_autofree char *good_folder =
        copy ? g_path_get_dirname(field_text(copy, FIELD_path, "")) : NULL;
    if (copy)
        finding_add_evidence(finding, "usable", "%s is a copy that would load",
                             field_text(copy, FIELD_path, ""));
    if (copy && entry) {
        finding_add_fix(finding, "in LD_LIBRARY_PATH, replace %s with %s", entry, good_folder);
    } else if (copy) {
        g_autoptr(GPtrArray) paths = g_ptr_array_new();
        g_ptr_array_add(paths, (void *)field_text(copy, FIELD_path, ""));
        g_autofree char *line = export_line(paths);
        finding_add_fix(finding, "%s", line);
    }
    if (is_foreign && !copy)
        finding_add_fix(finding,
                        "install the build of %s for this program's architecture; 64-bit toolkits "
                        "keep theirs in lib64",
                        name);
    else if (g_str_equal(status, "unreadable"))
        finding_add_fix(finding, "give this user the right to read it, and to enter its folders");
    else if (!is_foreign && !is_placeholder)
        finding_add_fix(finding,
                        "%sreinstall the package that has this file; a failed download or copy "
                        "is the usual cause",
                        copy ? "or " : "");
    return finding;
}
