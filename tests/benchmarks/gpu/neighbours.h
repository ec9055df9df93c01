/* Times a live stream beside others in the same process. */
#pragma once

void time_neighbours(void);
