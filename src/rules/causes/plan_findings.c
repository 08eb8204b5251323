#include "rules/causes/plan_findings.h"

#include <inttypes.h>

#define BUILD_FIX \
    "build an engine from it, as with trtexec --onnx=model.onnx --saveEngine=model.engine"

static const struct {
    const char *kind;
    const struct rule *rule;
    const char *predicate;
    const char *fix;
} other_files[] = {
    {"empty", &rule_tensorrt_engine_damaged, "is empty",
     "check its path, that the read succeeded, and that the build which wrote it did not fail"},
    {"zeros", &rule_tensorrt_engine_damaged, "starts with nothing but zeros",
     "check that the file was really read into the buffer, and that its copy had finished"},
    {"git-lfs", &rule_tensorrt_not_an_engine,
     "is a Git LFS pointer, not the file that it stands for",
     "fetch the real file: git lfs install && git lfs pull"},
    {"onnx", &rule_tensorrt_not_an_engine, "is an ONNX model, not a TensorRT engine", BUILD_FIX},
    {"zip", &rule_tensorrt_not_an_engine,
     "is a zip archive, such as a PyTorch checkpoint, not a TensorRT engine",
     "load it with the framework that saved it, or export it to ONNX and " BUILD_FIX},
    {"other", &rule_tensorrt_not_an_engine, "does not start as a TensorRT engine does",
     "check that it is the file that the builder wrote, read in binary mode, and not compressed or "
     "encrypted"},
};

static struct finding *finding_for_prefix(const struct plan_facts *plan, enum severity severity)
{
    size_t offset = plan->file.offset;
    struct finding *finding = finding_create(
        &rule_tensorrt_not_an_engine, severity,
        "%s has a header of %zu bytes in front of the plan, which TensorRT cannot skip",
        plan->subject, offset);
    finding_add_number(finding, "offset", (int64_t)offset);
    finding_add_fix(finding,
                    "load it with the tool that exported it (Ultralytics writes such a header), or "
                    "drop the header: tail -c +%zu model.engine >plain.engine",
                    offset + 1);
    return finding;
}

static struct finding *finding_for_size(const struct plan_facts *plan, enum severity severity)
{
    struct finding *finding =
        plan->header.size
            ? finding_create(&rule_tensorrt_engine_damaged, severity,
                             "%s is cut short: it has %" PRIu64 " of its %" PRIu64 " bytes",
                             plan->subject, plan->size, plan->header.size)
            : finding_create(&rule_tensorrt_engine_damaged, severity,
                             "%s is cut short: it has only %" PRIu64 " bytes", plan->subject,
                             plan->size);
    if (plan->header.size)
        finding_add_number(finding, "expected_size", (int64_t)plan->header.size);
    finding_add_fix(finding, "copy or build it again, and let the write finish; read it in binary "
                             "mode, and pass its whole length");
    return finding;
}

struct finding *finding_for_plan_file(const struct plan_facts *plan, enum severity severity)
{
    struct finding *finding = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(other_files); i++) {
        if (!g_str_equal(plan->file.kind, other_files[i].kind))
            continue;
        finding = finding_create(other_files[i].rule, severity, "%s %s", plan->subject,
                                 other_files[i].predicate);
        finding_add_fix(finding, "%s", other_files[i].fix);
    }
    if (plan->file.offset > 0)
        finding = finding ?: finding_for_prefix(plan, severity);
    else if (plan->size < MAX(plan->header.size, PLAN_HEADER_BYTES))
        finding = finding ?: finding_for_size(plan, severity);
    if (finding) {
        finding_add_text(finding, "kind", plan->file.kind);
        finding_add_number(finding, "size", (int64_t)plan->size);
    }
    return finding;
}

struct finding *finding_for_plan_version(const struct plan_facts *plan, const char *version,
                                         const char *state, enum severity severity)
{
    g_autofree char *built = plan_version(plan);
    struct finding *finding = finding_create(&rule_tensorrt_engine_version, severity,
                                             "%s was built by TensorRT %s, but %s is %s",
                                             plan->subject, built, version, state);
    finding_add_text(finding, "engine_version", built);
    finding_add_text(finding, "library_version", version);
    finding_add_fix(finding, "build the engine again with TensorRT %s, or run it with TensorRT %s",
                    version, built);
    return finding;
}
