/* The file of `cudatrace run`, if that started the process. */
#pragma once

/* Says that the preload was loaded, and any error that keeps it from recording. Needs no lock. */
void launcher_greet(int error);
