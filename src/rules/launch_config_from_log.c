#include "rules/evidence.h"

void rule_launch_config_from_log(struct diagnosis *diagnosis)
{
    (void)diagnosis;
}
