#include "cli/report/assessment.h"

#include "finding/stored.h"
#include "model/symbolizer.h"
#include "render/unfinished_section.h"
#include "rules/evidence/load_verdict.h"
#include "rules/trace/registry.h"

void assessment_init(struct assessment *assessment, const struct run *run, const char *scope)
{
    run_survey_init(&assessment->survey, run, load_matters);
    coverage_init(&assessment->coverage, run);
    section_init(&assessment->section);
    section_add_libraries(&assessment->section, run, &assessment->survey);
    section_fold(&assessment->section);
    section_add_unfinished(&assessment->section, run);
    /* Whoever asks about a live program wants to know where it is. */
    if (run_leader(run)->outcome != OUTCOME_RUNNING)
        section_fold(&assessment->section);
    assessment->findings = diagnose_run(run, &assessment->survey, scope);
    if (!scope)
        output_findings_restore(run, assessment->findings);
    assessment->report = (struct report){assessment->findings, &assessment->section, run,
                                         &assessment->coverage, &assessment->survey};
}

void assessment_deinit(struct assessment *assessment)
{
    g_ptr_array_unref(assessment->findings);
    section_deinit(&assessment->section);
    coverage_deinit(&assessment->coverage);
    run_survey_deinit(&assessment->survey);
}

void assessment_store(const struct assessment *assessment, struct launcher_file *file)
{
    run_survey_store(&assessment->survey, file);
    symbolizer_store(assessment->report.run->symbolizer, file);
    if (findings_count(assessment->findings, SEVERITY_ERROR))
        file->header.flags |= CUDATRACE_HAS_TROUBLE | CUDATRACE_HAS_FAILURE;
    launcher_file_write_header(file);
}
