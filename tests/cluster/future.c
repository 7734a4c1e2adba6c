/* Linked into the controller plugin, this has it believe that it was built for Slurm 99.11. */
#include "policy/slurm/quirks.h"

gp_slurm_quirks __real_gp_quirks_of(uint32_t release, uint32_t micro);
gp_slurm_quirks __wrap_gp_quirks_of(uint32_t release, uint32_t micro);

gp_slurm_quirks __wrap_gp_quirks_of(uint32_t release, uint32_t micro)
{
    (void)release;
    return __real_gp_quirks_of(9911, micro);
}
