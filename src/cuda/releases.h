/* What each major release of CUDA needs. */
#pragma once

/* The oldest Linux driver that runs that major version, such as "525.60.13", or NULL if this
 * version of cudatrace does not know. */
const char *release_oldest_driver(unsigned major);
