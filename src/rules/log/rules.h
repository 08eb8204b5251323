/* The rules for logs. symptom.c says which symptoms each gets. */
#pragma once

#include "rules/log/case.h"

/* Each gets the first symptom of its kinds that is not explained, and marks any others that its
 * finding accounts for. NULL if it makes nothing of it. */
typedef struct finding *log_rule(struct log_case *it, const struct clue *clue);

log_rule log_missing_header;
log_rule log_not_a_header;
log_rule log_compiler_rejected;
log_rule log_unparsed_header;
log_rule log_no_toolkit;
log_rule log_not_as_cuda;
log_rule log_architecture;
log_rule log_misspelt_target;
log_rule log_old_target;
log_rule log_framework_mismatch;
log_rule log_ptx_version;
log_rule log_mixed_toolkit;
log_rule log_missing_link_name;
log_rule log_missing_need;
log_rule log_undefined;
log_rule log_flag_as_command;
log_rule log_unmet_dependency;
log_rule log_loader;
log_rule log_status;
log_rule log_tensorrt;
log_rule log_assertion;
log_rule log_signature;
