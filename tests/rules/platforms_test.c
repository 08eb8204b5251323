/* What differs between architectures, releases and kinds of container. */
#include "cuda/code_targets.h"
#include "cuda/releases.h"
#include "harness/harness.h"
#include "rules/causes/code_findings.h"
#include "rules/causes/toolchain.h"

#include "common/abi.h"

SUITE_STATEFUL(platforms);

static const char *refused(const char *release, const char *architecture)
{
    return expect_log(text("Cuda compilation tools, release %s, V%s.1\n"
                           "nvcc fatal   : Unsupported gpu architecture '%s'\n",
                           release, release, architecture),
                      "error[gpu-unsupported]");
}

Test(platforms, only_real_architectures_have_releases)
{
    EXPECT_CONTAINS(refused("13.0", "sm_107"), "too new for this toolkit: it came with CUDA 13.4");
    EXPECT_LACKS(refused("13.0", "sm_107"), "from another toolkit");
    EXPECT_CONTAINS(refused("13.4", "sm_107"), "from another toolkit");
    EXPECT_CONTAINS(refused("13.0", "sm_101"), "write sm_110");
    EXPECT_CONTAINS(refused("13.0", "sm_70"), "CUDA 12.9 was the last");
    EXPECT_CONTAINS(refused("13.0", "sm_20"), "too old");
    static const char *const unreal[] = {"sm_55", "sm_85", "sm_85a", "sm_91", "sm_102"};
    for (size_t i = 0; i < G_N_ELEMENTS(unreal); i++) {
        const char *finding = refused("13.0", unreal[i]);
        EXPECT_CONTAINS(finding, "is in no CUDA release");
        EXPECT_LACKS(finding, "from another toolkit");
    }
}

Test(platforms, newest_gcc)
{
    cr_expect(release_newest_gcc(RELEASE(13, 3)) == 15);
    cr_expect(release_newest_gcc(RELEASE(13, 4)) == 16);
}

Test(platforms, tegra_runs_its_own_machine_code)
{
    static const struct {
        const char *target;
        unsigned gpu;
        unsigned driver;
        bool runs;
    } cases[] = {
        {"sm_80", 87, 12060, false}, {"sm_70", 72, 11040, false},
        {"sm_50", 53, 0, false},     {"sm_87", 89, 13020, false},
        {"sm_72", 75, 12060, false}, {"sm_87", 87, 12060, true},
        {"sm_80", 87, 13020, true},  {"compute_80:8.0", 87, 12060, true},
        {"sm_86", 89, 12060, true},  {"sm_101", 110, 13000, true},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct code_target target;
        cr_assert(code_target_parse(cases[i].target, &target));
        cr_expect(code_target_runs_on(&target, cases[i].gpu, cases[i].driver) == cases[i].runs,
                  "%s on %u", cases[i].target, cases[i].gpu);
    }
}

static bool finds_fault_with_sm_100(unsigned capability, int status)
{
    const struct device_code code = {1, {{.capability = 100}}};
    const struct code_context context = {NULL, &code, "a GPU", capability, 13000, false, status};
    struct finding *finding = finding_for_device_code(&context, SEVERITY_ERROR);
    if (!finding)
        return false;
    finding_destroy(finding);
    return true;
}

Test(platforms, the_drivers_refusal_outranks_the_rules)
{
    cr_expect(finds_fault_with_sm_100(103, STATUS_NO_KERNEL_IMAGE));
    cr_expect(!finds_fault_with_sm_100(103, 0));
    cr_expect(!finds_fault_with_sm_100(100, STATUS_NO_KERNEL_IMAGE));
}

Test(platforms, a_toolkit_from_pip_is_pinned_to_nvccs_release)
{
    struct finding *finding =
        toolkit_mixed_create("", "/v/site-packages/nvidia/cu13", RELEASE(13, 1), SEVERITY_ERROR);
    EXPECT_CONTAINS(finding->fixes->pdata[0],
                    "pip install 'cuda-toolkit[nvcc,nvvm,crt,cudart,cccl]==13.1.*'");
    finding_destroy(finding);
}

static const char *doctor_without_gpu(const char *commands)
{
    make_files(
        text("rm -rf r; kernel_module r 550.54.14; rm r/dev/nvidiactl; mkdir r/etc; %s", commands));
    return finding_text(findings_of("cudatrace doctor --root r"), 0);
}

Test(platforms, containers_without_dockers_marker)
{
    const char *finding =
        doctor_without_gpu("echo '# Kubernetes-managed hosts file.' >r/etc/hosts");
    EXPECT_CONTAINS(finding, "nvidia.com/gpu: 1");
    EXPECT_LACKS(finding, "nvidia-modprobe");
    EXPECT_CONTAINS(doctor_without_gpu("mkdir r/.singularity.d"), "apptainer run --nv");
    finding = doctor_without_gpu("echo '10.0.0.1 kubernetes' >r/etc/hosts");
    EXPECT_CONTAINS(finding, "nvidia-modprobe");
    EXPECT_LACKS(finding, "container");
}

Test(platforms, an_external_devices_error_ends_the_context)
{
    const char *finding = expect_run("", "FAULT_STATUS=911 work among_many", "error[device-fault]");
    EXPECT_CONTAINS(finding, "a device outside CUDA reported an error");
    EXPECT_LACKS(finding, "suspect");
    expect_log("CUDA error: cudaErrorExternalDevice\n", "error[device-fault]");
    expect_log("CUDA error: cudaErrorGraphExecUpdateFailure\n", "error[failed-call]");
}
