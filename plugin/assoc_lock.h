/* The lock over what slurmctld holds of slurmdbd's records. */
#ifndef GP_ASSOC_LOCK_H
#define GP_ASSOC_LOCK_H

enum assoc_lock_level { ASSOC_NO_LOCK, ASSOC_READ_LOCK };

struct assoc_locks {
    enum assoc_lock_level assoc, file, qos, res, tres, user, wckey;
};

void assoc_mgr_lock(struct assoc_locks *locks);
void assoc_mgr_unlock(struct assoc_locks *locks);

#endif
